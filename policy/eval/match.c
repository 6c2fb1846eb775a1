/*
 * Rules search a part's subject: its words, unquoted and joined by one space. An equivalent
 * spelling of it counts like the subject itself. A suspect one may be what the command does, so it
 * can make the verdict stricter but never allows.
 */
#include "policy/eval/match.h"

#include "lib/text.h"
#include "policy/context/path_keys.h"
#include "policy/eval/reasons.h"
#include "policy/programs/git.h"
#include "policy/shell/names.h"

#define ALL_KNOWN SIZE_MAX
#define MAX_MOVED_ARGUMENTS 64
#define MENTION_BLANK '\x1f'
#define MAKE_VALUED "-C -f -I -o -W --directory --file --makefile --include-dir"

struct matcher {
	struct eval *eval;
	const struct findings *findings;
	unsigned char *key_results; /* an enum key_result for each rule */
	const struct rule *strictest;
	const struct rule *tightening; /* the first with `only_tightens` that matches */
	bool always_asks;              /* a rule with `remember: false` matches, or might */
	const char *doubt;             /* what an unknown word or path might turn it into */
	struct buf text;               /* the subject that is being tried */
	size_t known_length;           /* where its first unknown argument starts */
	size_t program_length;
	const char *unmoved; /* if the subject only has an operand moved: git's words as typed */
	bool needs_command;  /* the subject is only for rules that have a `command` */
};

static enum key_result
other_keys_hold(struct matcher *m, size_t index)
{
	const struct rule *rule = m->eval->rules[index];
	bool reads_only = m->findings->reads_only && m->findings->side_effect == NULL;

	if (m->key_results[index] != UNTRIED)
		return m->key_results[index];
	if ((rule->read_only != WANT_EITHER && reads_only != (rule->read_only == WANT_TRUE)) ||
	    (rule->reads_service && !m->findings->reads_service))
		return m->key_results[index] = FAILS;
	return m->key_results[index] = path_keys_hold(m->eval, rule, m->findings);
}

/* ^ls\b is not meant to allow ls-all, ls/x or 'ls x'. */
static bool
splits_program(const struct matcher *m, size_t end)
{
	const char *text = buf_text(&m->text);

	if (end >= m->program_length)
		return false;
	if (strcspn(text, " \t\n") < m->program_length)
		return true;
	return end > 0 && (is_letter(text[end - 1]) || is_digit(text[end - 1])) &&
	    !is_letter(text[end]) && !is_digit(text[end]);
}

static bool
command_holds(struct matcher *m, const struct rule *rule)
{
	const char *text = buf_text(&m->text);

	if (rule->command == NULL)
		return !m->needs_command;
	if (m->text.length == 0 && m->findings->count == 0)
		return rule_contains_anything(rule);
	if (!pattern_found(rule->command, text, m->text.length, &m->eval->regex_budget))
		return false;
	return rule->action != VERDICT_ALLOW ||
	    !splits_program(m, pattern_match_end(rule->command)) ||
	    !splits_program(m, pattern_longest_end(rule->command, text, m->text.length));
}

static const char *
reason_of(const struct matcher *m, const struct rule *rule)
{
	return reasons_fill(m->eval, rule->reason, m->findings,
	    strstr(rule->reason, "{path}") != NULL ? path_keys_matched(m->eval, rule, m->findings)
						   : NULL);
}

/* `what` is not known yet, and for some values the rule would match. */
static void
doubt(struct matcher *m, const char *what, const struct rule *rule)
{
	static const char *const outcomes[] = { "be allowed", "ask", "be denied" };

	/* The default lets rm have a file, and its rules on rm are there for folders. */
	if (rule->is_builtin && m->findings->removes_one_file)
		return;
	m->always_asks |= rule->always_asks;
	if (m->doubt == NULL)
		m->doubt = arena_printf(&m->eval->arena,
		    "%s is not known until it runs, and some would %s (%s)", what,
		    outcomes[rule->action], reason_of(m, rule));
}

static bool
unknown_argument_may_match(struct matcher *m, size_t index)
{
	struct eval *eval = m->eval;
	const struct rule *rule = eval->rules[index];
	const char *text = buf_text(&m->text);

	/* The unknown word may also be no word at all. */
	return rule->action != VERDICT_ALLOW && rule->command != NULL &&
	    (pattern_may_continue(rule->command, text, m->known_length, &eval->regex_budget) ||
		pattern_found(rule->command, text, m->known_length - 1, &eval->regex_budget)) &&
	    other_keys_hold(m, index) != FAILS;
}

/* The rule at `matched` is the first to match the subject as typed, if there is one. */
static void
check_unknown_argument(struct matcher *m, size_t matched, bool allows, bool suspect)
{
	struct eval *eval = m->eval;

	for (size_t i = 0; i < matched; i++)
		if (((allows && m->doubt == NULL) || eval->rules[i]->always_asks) &&
		    unknown_argument_may_match(m, i))
			doubt(m, "an argument", eval->rules[i]);
	if (!allows || matched == eval->rule_count || suspect || m->doubt != NULL)
		return;

	const struct pattern *command = eval->rules[matched]->command;
	if (command != NULL &&
	    !pattern_found_in_prefix(
		command, buf_text(&m->text), m->known_length, &eval->regex_budget))
		m->doubt =
		    "an argument is not known until it runs, and the policy allows only some";
}

/* Of two spellings with one verdict, the first rule decides the level and gives the reason. */
static bool
outranks(const struct rule *rule, const struct rule *other)
{
	if (other == NULL || rule->action != other->action)
		return other == NULL || rule->action > other->action;
	if (rule->contained == other->contained && rule->always_asks != other->always_asks)
		return rule->always_asks;
	return rule->number < other->number;
}

static void
note_tightening(struct matcher *m, const struct rule *rule)
{
	m->always_asks |= rule->always_asks;
	if (m->tightening == NULL)
		m->tightening = rule;
}

static void
try_subject(struct matcher *m, bool suspect)
{
	struct eval *eval = m->eval;
	const struct rule *rule = NULL;
	size_t i = 0;

	eval->budget -= (long)m->text.length / 16;
	for (; i < eval->rule_count && rule == NULL; i += rule == NULL) {
		if (m->key_results[i] == FAILS || !command_holds(m, eval->rules[i]))
			continue;
		if (other_keys_hold(m, i) == HOLDS && eval->rules[i]->only_tightens)
			note_tightening(m, eval->rules[i]);
		else if (other_keys_hold(m, i) == HOLDS)
			rule = eval->rules[i];
		else if (other_keys_hold(m, i) == MIGHT_HOLD)
			doubt(m, "a path", eval->rules[i]);
	}

	/* If the words as typed match it too, they have met this rule, or an earlier one. */
	if (rule != NULL && m->unmoved != NULL && rule->command != NULL &&
	    m->known_length == ALL_KNOWN &&
	    pattern_found(rule->command, m->unmoved, strlen(m->unmoved), &eval->regex_budget))
		return;

	bool allows = rule == NULL || rule->action == VERDICT_ALLOW;
	if (rule != NULL && !(suspect && allows) && outranks(rule, m->strictest))
		m->strictest = rule;
	m->always_asks |= rule != NULL && rule->always_asks;
	if (m->known_length != ALL_KNOWN)
		check_unknown_argument(m, i, allows, suspect);
}

static void
subject_start(struct matcher *m, const char *program)
{
	buf_truncate(&m->text, 0);
	buf_puts(&m->text, program);
	m->program_length = m->text.length;
	m->known_length = ALL_KNOWN;
}

static void
subject_add_text(struct matcher *m, const char *text, bool known)
{
	buf_putc(&m->text, ' ');
	if (!known && m->known_length == ALL_KNOWN)
		m->known_length = m->text.length;
	buf_puts(&m->text, text);
}

static int
compare_index(const void *index, const void *arg)
{
	size_t wanted = *(const size_t *)index, found = ((const struct arg *)arg)->index;

	return wanted < found ? -1 : wanted > found;
}

/* Whether the word is a new branch's name or a clone's folder, and so no option and no remote. */
static bool
has_fixed_role(const struct findings *findings, size_t index)
{
	struct word **words = findings->words;

	if (index < 3 || strcmp(words[0]->text, "git") != 0 || !word_is_single(words[index]))
		return false;
	if (strcmp(words[1]->text, "clone") == 0)
		return text_starts_with(words[index - 1]->text, "https://");
	return name_in("checkout switch", words[1]->text) &&
	    name_in("-b -c", words[index - 1]->text);
}

/*
 * What the word stands for, or NULL if that is not known. Where any program may run contained, a
 * glob is taken for files, which count as paths, and a variable that the line has set for its
 * value.
 */
static const char *
known_text(const struct matcher *m, size_t index)
{
	const struct findings *findings = m->findings;
	const struct word *word = findings->words[index];
	bool is_text = true;

	if (word->literal)
		return word->text;
	if (!m->eval->contains_anything || word->has_braces || findings->args.count == 0)
		return NULL;
	for (const struct segment *s = word->segments; s != NULL; s = s->next)
		is_text &= s->kind == SEGMENT_TEXT;
	if (word->has_glob)
		return is_text ? word->text : NULL;

	const struct arg *arg = bsearch(
	    &index, findings->args.items, findings->args.count, sizeof(*arg), compare_index);
	if (arg != NULL && arg->text != NULL)
		return arg->text;
	return has_fixed_role(findings, index) ? word->text : NULL;
}

static void
subject_add_words(struct matcher *m, size_t from, size_t to)
{
	for (size_t i = from; i < to; i++) {
		size_t start = m->text.length + 1;
		const char *known = known_text(m, i);

		subject_add_text(
		    m, known != NULL ? known : m->findings->words[i]->text, known != NULL);
		if (m->findings->mentions == NULL || !m->findings->mentions[i])
			continue;
		for (char *at = m->text.data + start; (at = strpbrk(at, " \t\n")) != NULL;)
			*at = MENTION_BLANK;
	}
}

static void
try_program(struct matcher *m, const char *program, bool suspect)
{
	subject_start(m, program);
	subject_add_words(m, 1, m->findings->count);
	try_subject(m, suspect);
}

/* git without the options that change nothing about what the subcommand does. */
static void
try_plain_git(struct matcher *m, size_t subcommand)
{
	struct word **words = m->findings->words;

	subject_start(m, "git");
	for (size_t i = 1, width; i < subcommand; i += width) {
		width = git_option_width(words[i]->text);
		width = i + width > subcommand ? 1 : width;
		if (!name_in("-C -P --no-pager", words[i]->text) ||
		    !word_is_single(words[i + width - 1]))
			subject_add_words(m, i, i + width);
	}
	subject_add_words(m, subcommand, m->findings->count);
	try_subject(m, false);
}

static void
try_git_moved(struct matcher *m, size_t subcommand, size_t moved, const char *as)
{
	subject_start(m, "git");
	subject_add_words(m, subcommand, subcommand + 1);
	subject_add_text(m, as, known_text(m, moved) != NULL);
	subject_add_words(m, subcommand + 1, moved);
	subject_add_words(m, moved + 1, m->findings->count);
	try_subject(m, true);
}

/* git takes options anywhere, while a rule names them right after the subcommand. */
static void
try_git_suspects(struct matcher *m, size_t subcommand)
{
	struct word **words = m->findings->words;
	size_t count = m->findings->count, tried = 0;

	subject_start(m, "git");
	subject_add_words(m, subcommand, count);

	const char *unmoved = arena_copy(&m->eval->arena, buf_text(&m->text), m->text.length);
	for (size_t i = 1; i < subcommand; i++)
		if (!word_is_single(words[i]) && subcommand < count)
			m->known_length = strlen("git ");
	if (subcommand > 1)
		try_subject(m, true);
	if (m->findings->checks_out_files) {
		subject_start(m, "git");
		subject_add_text(m, "checkout --", true);
		subject_add_words(m, subcommand + 1, count);
		try_subject(m, true);
	}
	for (size_t i = subcommand + 1; i < count; i++) {
		const char *text = known_text(m, i) != NULL ? known_text(m, i) : words[i]->text;

		if (count > MAX_MOVED_ARGUMENTS && words[i]->literal && !is_one_of(*text, "-+"))
			continue;
		/* After their verb, no word can take its place. */
		if (known_text(m, i) == NULL && m->eval->contains_anything && i > subcommand + 1 &&
		    name_in("stash worktree", words[subcommand]->text) &&
		    is_letter(words[subcommand + 1]->text[0]))
			continue;
		if (++tried > MAX_MOVED_ARGUMENTS) {
			m->doubt = "git is given too many options to try each against the rules";
			return;
		}
		m->unmoved = is_one_of(*text, "-+:") ? NULL : unmoved;
		if (i > subcommand + 1)
			try_git_moved(m, subcommand, i, text);
		m->unmoved = NULL;
		if (strcmp(words[subcommand]->text, "push") == 0 && git_forces_push(text))
			try_git_moved(m, subcommand, i, "--force");
	}
}

/* A rule on `make deploy` also means `make -j4 test deploy`. */
static void
try_make_targets(struct matcher *m)
{
	struct word **words = m->findings->words;

	m->needs_command = true;
	for (size_t i = 2; i < m->findings->count; i++) {
		const char *text = words[i]->text;

		if (text[0] == '-' || text[name_length(text)] == '=' ||
		    name_in(MAKE_VALUED, words[i - 1]->text) ||
		    (name_in("-j -l", words[i - 1]->text) && !words[i]->literal))
			continue;
		subject_start(m, "make");
		subject_add_words(m, i, i + 1);
		try_subject(m, true);
	}
}

static const char *
suspect_name(struct eval *eval, const char *program)
{
	const char *name = name_after_slash(program);
	/* npx takes npm@10 for npm, and git-reset is git reset. */
	bool contains = eval->policy->contains,
	     is_dashed = contains && text_starts_with(name, "git-");
	size_t length = contains && name[0] != '@' ? strcspn(name, "@") : strlen(name);

	if (strpbrk(name, UPPER) == NULL && !is_dashed && name[length] == '\0')
		return name;

	char *lower = text_to_lower(arena_copy(&eval->arena, name, length));
	if (is_dashed)
		lower[strlen("git")] = ' ';
	return lower;
}

static void
try_spellings(struct matcher *m)
{
	const struct findings *findings = m->findings;
	const char *program = findings->words[0]->text, *bare = name_of_system_program(program);
	const char *suspect = suspect_name(m->eval, program);

	if (bare != NULL && bare != program)
		try_program(m, bare, false);
	if (m->eval->restricts_commands && suspect != program && suspect != bare)
		try_program(m, suspect, true);
	if (m->eval->restricts_commands && name_in("make gmake", suspect) &&
	    (m->eval->policy->contains || m->eval->policy->implicit_count > 0))
		try_make_targets(m);
	if (strcmp(suspect, "git") != 0)
		return;

	size_t subcommand = 1;
	while (subcommand < findings->count && findings->words[subcommand]->text[0] == '-')
		subcommand += git_option_width(findings->words[subcommand]->text);
	subcommand = subcommand < findings->count ? subcommand : findings->count;
	if (subcommand > 1 && text_equal(bare, "git"))
		try_plain_git(m, subcommand);
	if (m->eval->restricts_commands)
		try_git_suspects(m, subcommand);
}

static void
try_subjects(struct matcher *m)
{
	const struct findings *findings = m->findings;

	try_program(m, findings->count > 0 ? findings->words[0]->text : "", false);
	if (findings->targets != NULL && m->eval->restricts_commands) {
		buf_puts(&m->text, findings->targets);
		m->known_length = ALL_KNOWN;
		try_subject(m, true);
	}
	if (findings->count > 0)
		try_spellings(m);
}

/* Whether a deny or confirm rule on paths holds, even if an earlier rule decided. */
static bool
is_restricted_by_path(struct matcher *m)
{
	for (size_t i = 0; i < m->eval->rule_count; i++) {
		const struct rule *rule = m->eval->rules[i];

		if (rule->action != VERDICT_ALLOW && rule_looks_at_paths(rule) &&
		    (rule->command == NULL || rule == m->strictest) &&
		    other_keys_hold(m, i) != FAILS)
			return true;
	}
	return false;
}

struct match
match_rules(struct eval *eval, const struct findings *findings)
{
	struct matcher m = { .eval = eval,
		.findings = findings,
		.key_results = arena_alloc(&eval->arena, eval->rule_count) };

	try_subjects(&m);
	buf_free(&m.text);

	const struct rule *rule = m.strictest != NULL ? m.strictest : eval->fallback;
	struct match match = { .verdict = VERDICT_DENY,
		.reason = "no rule of the policy matches it" };
	if (m.strictest == NULL && findings->neutral && eval->allows_neutral)
		match = (struct match){ .verdict = VERDICT_ALLOW, .reason = "it needs no rule" };
	else if (rule != NULL)
		match = (struct match){
			.verdict = rule->action, .rule = rule, .reason = reason_of(&m, rule)
		};

	bool has_level =
	    match.rule != NULL && !(findings->neutral && match.verdict == VERDICT_ALLOW);
	const char *ask_reason = findings->ask_reason != NULL ? findings->ask_reason : m.doubt;
	bool fallback_asks = match.verdict == VERDICT_CONFIRM && m.strictest == NULL;
	if (match.verdict == VERDICT_ALLOW && ask_reason != NULL)
		match = (struct match){ .verdict = VERDICT_CONFIRM, .reason = ask_reason };
	else if (fallback_asks && eval->looks_at_read_only && findings->side_effect != NULL)
		match.reason = findings->side_effect;
	else if (fallback_asks && findings->ask_reason != NULL)
		match.reason = findings->ask_reason;
	if (match.verdict == VERDICT_CONFIRM && findings->warning != NULL &&
	    match.reason != findings->warning)
		match.reason =
		    arena_printf(&eval->arena, "%s; and %s", match.reason, findings->warning);
	match.by_contained_rule = has_level && rule->contained;
	match.needs_more = has_level && !rule->contained;
	if (match.verdict == VERDICT_ALLOW && m.tightening != NULL) {
		match.verdict = VERDICT_CONFIRM;
		match.rule = m.tightening;
		match.reason = reason_of(&m, m.tightening);
		match.is_tightened = true;
	}
	if (match.verdict == VERDICT_CONFIRM) {
		match.always_asks =
		    m.always_asks || (match.rule != NULL && match.rule->always_asks);
		match.is_in_doubt = m.doubt != NULL;
		match.is_restricted_by_path = is_restricted_by_path(&m);
	}
	return match;
}
