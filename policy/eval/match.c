/*
 * Rules search a part's subject: its words, unquoted and joined by one space. An equivalent
 * spelling of it counts like the subject itself. A suspect one may be what the command does, so it
 * can make the verdict stricter but never allows.
 */
#include "policy/eval/match.h"

#include "lib/text.h"
#include "policy/eval/grant_key.h"
#include "policy/programs/git.h"
#include "policy/shell/names.h"

#define NO_CUT SIZE_MAX
#define MAX_MOVED_ARGUMENTS 64
#define MAX_IDENTITIES 16
#define MENTION_BLANK '\x1f'

struct ruling {
	enum verdict verdict;
	const struct rule *rule; /* NULL if none decided */
	const char *reason;
	bool explicit;      /* the rule looked at the command or its paths */
	bool beyond_prefix; /* see struct claim */
};

enum holding {
	UNTRIED,
	HOLDS,
	FAILS,
	MIGHT_HOLD, /* for a path that cannot be resolved */
};

struct hearing {
	struct trial *trial;
	const struct claim *claim;
	unsigned char *holdings; /* of each rule's keys other than `command` */
	const struct rule *strictest;
	const char *doubt; /* what an unknown word or path might turn it into */
	bool has_stops;    /* some deny or confirm rule looks at commands */
	struct buf text;   /* the subject under way */
	size_t cut;        /* where its first unknown argument starts */
	size_t program_length;
};

static enum holding
path_holds(struct trial *trial, const struct rule *rule, const struct path *path)
{
	if (rule->outside != WANT_EITHER && path->outside != (rule->outside == WANT_TRUE))
		return FAILS;
	if (rule->path == NULL ||
	    path_matches(trial, path, rule->path, rule->action != VERDICT_ALLOW))
		return HOLDS;
	return path->real == NULL ? MIGHT_HOLD : FAILS;
}

static enum holding
paths_hold(struct trial *trial, const struct rule *rule, const struct path *paths)
{
	enum holding result = FAILS;

	for (const struct path *path = paths; path != NULL; path = path->next) {
		if (rule->action == VERDICT_ALLOW && path->implied && !path->outside)
			continue;

		enum holding one = path_holds(trial, rule, path);
		if (rule->action == VERDICT_ALLOW && one != HOLDS)
			return FAILS;
		if (rule->action != VERDICT_ALLOW && one == HOLDS)
			return HOLDS;
		result = one != FAILS ? one : result;
	}
	/* A part without paths stays inside, but no path of it matches a regex. */
	if (rule->action == VERDICT_ALLOW && rule->path == NULL && rule->outside == WANT_FALSE)
		return HOLDS;
	return result;
}

static enum holding
other_keys_hold(struct hearing *h, size_t index)
{
	const struct rule *rule = h->trial->rules[index];
	bool reads_only = h->claim->reads_only && h->claim->doing == NULL;

	if (h->holdings[index] != UNTRIED)
		return h->holdings[index];
	if (rule->read_only != WANT_EITHER && reads_only != (rule->read_only == WANT_TRUE))
		return h->holdings[index] = FAILS;
	return h->holdings[index] =
		   rule_looks_at_paths(rule) ? paths_hold(h->trial, rule, h->claim->paths) : HOLDS;
}

/* ^ls\b is not meant to allow ls-all, ls/x or 'ls x'. */
static bool
splits_program(const struct hearing *h, size_t end)
{
	const char *text = buf_text(&h->text);

	if (end >= h->program_length)
		return false;
	if (strcspn(text, " \t\n") < h->program_length)
		return true;
	return end > 0 && (is_letter(text[end - 1]) || is_digit(text[end - 1])) &&
	    !is_letter(text[end]) && !is_digit(text[end]);
}

static bool
command_holds(struct hearing *h, const struct rule *rule)
{
	const char *text = buf_text(&h->text);

	if (rule->command == NULL)
		return true;
	if (h->text.length == 0 && h->claim->count == 0)
		return false;
	if (!pattern_found(rule->command, text, h->text.length, &h->trial->budget))
		return false;
	return rule->action != VERDICT_ALLOW ||
	    !splits_program(h, pattern_match_end(rule->command)) ||
	    !splits_program(h, pattern_longest_end(rule->command, text, h->text.length));
}

static void
doubt(struct hearing *h, const char *what, const struct rule *rule)
{
	if (h->doubt == NULL)
		h->doubt = arena_printf(
		    &h->trial->arena, "%s rule %d (%s)", what, rule->number, rule->reason);
}

/* The rule at `matched` allows the subject as typed, or no rule matches it. */
static void
check_cut(struct hearing *h, size_t matched, bool suspect)
{
	struct trial *trial = h->trial;
	const char *text = buf_text(&h->text);

	for (size_t i = 0; i < matched && h->doubt == NULL; i++) {
		const struct rule *rule = trial->rules[i];

		/* The unknown word may also be no word at all. */
		if (rule->action != VERDICT_ALLOW && rule->command != NULL &&
		    (pattern_alive_at_cut(rule->command, text, h->cut, &trial->budget) ||
			pattern_found(rule->command, text, h->cut - 1, &trial->budget)) &&
		    other_keys_hold(h, i) != FAILS)
			doubt(h, "an argument is not known until it runs, and could make it match",
			    rule);
	}
	if (matched == trial->rule_count || suspect)
		return;

	const struct rule *rule = trial->rules[matched];
	if (rule->command != NULL &&
	    !pattern_found_before_cut(rule->command, text, h->cut, &trial->budget))
		doubt(h, "an argument is not known until it runs, and could take it out of", rule);
}

static void
try_subject(struct hearing *h, bool suspect)
{
	struct trial *trial = h->trial;
	const struct rule *rule = NULL;
	size_t i = 0;

	trial->fuel -= (long)h->text.length / 16;
	for (; i < trial->rule_count && rule == NULL; i += rule == NULL) {
		if (h->holdings[i] == FAILS || !command_holds(h, trial->rules[i]))
			continue;
		if (other_keys_hold(h, i) == HOLDS)
			rule = trial->rules[i];
		else if (other_keys_hold(h, i) == MIGHT_HOLD)
			doubt(h, "a path is not known until it runs, and could match",
			    trial->rules[i]);
	}

	bool allows = rule == NULL || rule->action == VERDICT_ALLOW;
	if (rule != NULL && !(suspect && allows) &&
	    (h->strictest == NULL || rule->action > h->strictest->action))
		h->strictest = rule;
	if (allows && h->cut != NO_CUT)
		check_cut(h, i, suspect);
}

static void
subject_start(struct hearing *h, const char *program)
{
	buf_truncate(&h->text, 0);
	buf_puts(&h->text, program);
	h->program_length = h->text.length;
	h->cut = NO_CUT;
}

static void
subject_add_text(struct hearing *h, const char *text, bool known)
{
	buf_putc(&h->text, ' ');
	if (!known && h->cut == NO_CUT)
		h->cut = h->text.length;
	buf_puts(&h->text, text);
}

static void
subject_add_words(struct hearing *h, size_t from, size_t to)
{
	for (size_t i = from; i < to; i++) {
		size_t start = h->text.length + 1;

		subject_add_text(h, h->claim->words[i]->text, h->claim->words[i]->literal);
		if (h->claim->mentions == NULL || !h->claim->mentions[i])
			continue;
		for (char *at = h->text.data + start; (at = strpbrk(at, " \t\n")) != NULL;)
			*at = MENTION_BLANK;
	}
}

static void
try_program(struct hearing *h, const char *program, bool suspect)
{
	subject_start(h, program);
	subject_add_words(h, 1, h->claim->count);
	try_subject(h, suspect);
}

/* git without the options that change nothing about what the subcommand does. */
static void
try_plain_git(struct hearing *h, size_t subcommand)
{
	struct word **words = h->claim->words;

	subject_start(h, "git");
	for (size_t i = 1, width; i < subcommand; i += width) {
		width = git_option_width(words[i]->text);
		width = i + width > subcommand ? 1 : width;
		if (!name_in("-C -P --no-pager", words[i]->text) ||
		    !word_is_single(words[i + width - 1]))
			subject_add_words(h, i, i + width);
	}
	subject_add_words(h, subcommand, h->claim->count);
	try_subject(h, false);
}

static void
try_git_moved(struct hearing *h, size_t subcommand, size_t moved, const char *as)
{
	subject_start(h, "git");
	subject_add_words(h, subcommand, subcommand + 1);
	subject_add_text(h, as, h->claim->words[moved]->literal);
	subject_add_words(h, subcommand + 1, moved);
	subject_add_words(h, moved + 1, h->claim->count);
	try_subject(h, true);
}

/* git takes options anywhere, while a rule names them right after the subcommand. */
static void
try_git_suspects(struct hearing *h, size_t subcommand)
{
	struct word **words = h->claim->words;
	size_t count = h->claim->count, tried = 0;

	subject_start(h, "git");
	subject_add_words(h, subcommand, count);
	for (size_t i = 1; i < subcommand; i++)
		if (!word_is_single(words[i]) && subcommand < count)
			h->cut = strlen("git ");
	if (subcommand > 1)
		try_subject(h, true);
	for (size_t i = subcommand + 1; i < count; i++) {
		const char *text = words[i]->text;

		if (count > MAX_MOVED_ARGUMENTS && words[i]->literal && !is_one_of(*text, "-+"))
			continue;
		if (++tried > MAX_MOVED_ARGUMENTS) {
			h->doubt = "git is given too many options to try each against the rules";
			return;
		}
		if (i > subcommand + 1)
			try_git_moved(h, subcommand, i, text);
		if (strcmp(words[subcommand]->text, "push") == 0 && git_forces_push(text))
			try_git_moved(h, subcommand, i, "--force");
	}
}

static const char *
suspect_name(struct trial *trial, const char *program)
{
	const char *slash = strrchr(program, '/'), *name = slash != NULL ? slash + 1 : program;

	if (strpbrk(name, UPPER) == NULL)
		return name;

	char *lower = arena_copy(&trial->arena, name, strlen(name));
	for (char *at = lower; *at != '\0'; at++)
		*at = (char)(is_letter(*at) ? *at | 0x20 : *at);
	return lower;
}

static void
try_spellings(struct hearing *h)
{
	const struct claim *claim = h->claim;
	const char *program = claim->words[0]->text, *bare = name_of_system_program(program);
	const char *suspect = suspect_name(h->trial, program);

	if (bare != NULL && bare != program)
		try_program(h, bare, false);
	if (h->has_stops && suspect != program && suspect != bare)
		try_program(h, suspect, true);
	if (strcmp(suspect, "git") != 0)
		return;

	size_t subcommand = 1;
	while (subcommand < claim->count && claim->words[subcommand]->text[0] == '-')
		subcommand += git_option_width(claim->words[subcommand]->text);
	subcommand = subcommand < claim->count ? subcommand : claim->count;
	if (subcommand > 1 && text_equal(bare, "git"))
		try_plain_git(h, subcommand);
	if (h->has_stops)
		try_git_suspects(h, subcommand);
}

static void
hear(struct hearing *h)
{
	const struct claim *claim = h->claim;

	for (size_t i = 0; i < h->trial->rule_count; i++)
		h->has_stops |= h->trial->rules[i]->command != NULL &&
		    h->trial->rules[i]->action != VERDICT_ALLOW;
	try_program(h, claim->count > 0 ? claim->words[0]->text : "", false);
	if (claim->targets != NULL && h->has_stops) {
		buf_puts(&h->text, claim->targets);
		h->cut = NO_CUT;
		try_subject(h, true);
	}
	if (claim->count > 0)
		try_spellings(h);
}

/* Whether a rule on paths stops it, even if an earlier rule on the command decided. */
static bool
is_stopped_by_path(struct hearing *h)
{
	for (size_t i = 0; i < h->trial->rule_count; i++) {
		const struct rule *rule = h->trial->rules[i];

		if (rule->action != VERDICT_ALLOW && rule_looks_at_paths(rule) &&
		    (rule->command == NULL || rule == h->strictest) &&
		    other_keys_hold(h, i) != FAILS)
			return true;
	}
	return false;
}

static struct ruling
ruling_by_rule(const struct rule *rule)
{
	if (rule == NULL)
		return (struct ruling){ .verdict = VERDICT_DENY,
			.reason = "no rule of the policy matches it" };
	return (struct ruling){ .verdict = rule->action,
		.rule = rule,
		.reason = rule->reason,
		.explicit = rule_is_explicit(rule) };
}

static struct ruling
ruling_of(struct trial *trial, const struct claim *claim)
{
	struct hearing h = { .trial = trial,
		.claim = claim,
		.holdings = arena_alloc(&trial->arena, trial->rule_count) };

	hear(&h);
	buf_free(&h.text);

	struct ruling ruling = ruling_by_rule(h.strictest != NULL ? h.strictest : trial->fallback);
	if (!ruling.explicit && claim->neutral && trial->allows_for_free)
		ruling = (struct ruling){ .verdict = VERDICT_ALLOW, .reason = "it needs no rule" };

	const char *raise = claim->raise != NULL ? claim->raise : h.doubt;
	if (ruling.verdict == VERDICT_ALLOW && raise != NULL)
		ruling = (struct ruling){ .verdict = VERDICT_CONFIRM, .reason = raise };
	else if (ruling.verdict == VERDICT_CONFIRM && !ruling.explicit && trial->looks_at_reading &&
	    claim->doing != NULL)
		ruling.reason = claim->doing;
	else if (ruling.verdict == VERDICT_CONFIRM && !ruling.explicit && claim->raise != NULL)
		ruling.reason = claim->raise;
	if (ruling.verdict == VERDICT_CONFIRM)
		ruling.beyond_prefix =
		    claim->beyond_prefix || h.doubt != NULL || is_stopped_by_path(&h);
	return ruling;
}

/* A command that asks in several folders, or for several values, is remembered with all of them. */
static void
add_identity(struct trial *trial, struct part *part, const char *identity)
{
	if (identity == NULL || part->identity_count++ == MAX_IDENTITIES) {
		part->identity = NULL;
	} else if (strcmp(part->identity, identity) != 0) {
		trial->identity_fuel -= (long)strlen(part->identity);
		part->identity = arena_printf(&trial->arena, "%s\n%s", part->identity, identity);
	}
}

void
claim_settle(struct trial *trial, const struct claim *claim, struct part **part, enum verdict floor)
{
	struct ruling ruling = ruling_of(trial, claim);

	if (ruling.verdict < floor || (floor == VERDICT_DENY && !ruling.explicit))
		return;
	if (*part != NULL && (*part)->verdict >= ruling.verdict) {
		if (ruling.verdict != VERDICT_CONFIRM || (*part)->verdict != VERDICT_CONFIRM)
			return;
		if ((*part)->identity != NULL)
			add_identity(trial, *part, identity_of_claim(trial, claim));
		if (ruling.beyond_prefix)
			(*part)->words = NULL;
		return;
	}
	if (*part == NULL)
		*part = trial_add_part(trial, claim->span, ruling.verdict, NULL);
	(*part)->verdict = ruling.verdict;
	(*part)->rule = ruling.rule;
	(*part)->reason = ruling.reason;
	if (ruling.verdict == VERDICT_CONFIRM) {
		(*part)->identity = identity_of_claim(trial, claim);
		(*part)->words = ruling.beyond_prefix ? NULL : identity_words(trial, claim);
	}
}
