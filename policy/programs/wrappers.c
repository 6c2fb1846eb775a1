#include "policy/programs/wrappers.h"

#include "policy/shell/names.h"
#include "policy/shell/wrapper_table.h"

#define SHELL_SETTINGS "errexit nounset pipefail xtrace verbose"

struct wrapper_parser {
	struct eval *eval;
	struct findings *findings;
	const struct wrapper *wrapper;
	const char *name;
	struct wrapped_command *out;
	size_t at;
	bool has_string, only_looks_up, no_shell, batches;
};

/* A word that may be an option, or several words, hides where the command starts. */
static void
skip_word(struct wrapper_parser *u, bool may_be_option)
{
	const struct word *word = u->findings->words[u->at++];

	if (!word->literal && (may_be_option || !word_is_single(word)))
		findings_ask_if_hidden(u->eval, u->findings,
		    "an argument that is not known until it runs could change which command is run");
}

static void
note_option(struct wrapper_parser *u, const char *option, const char *value)
{
	unsigned traits = u->wrapper->traits;

	u->has_string |= (traits & IS_SHELL) && strcmp(option, "-c") == 0;
	u->only_looks_up |= (traits & IN_SHELL) && name_in("-v -V", option);
	u->no_shell |= (traits & JOINS) && name_in("-x --exec", option);
	u->out->drops_environment |= (traits & ASSIGNS) != 0;
	u->batches |= name_in("-L -n --max-args", option);
	if ((traits & ADDS_ARGUMENTS) && strcmp(option, "-I") == 0)
		u->out->placeholder = value;
}

/* `text` is NULL if it is not known. No rule or grant for the command has vouched for the path. */
static void
note_path(struct wrapper_parser *u, const char *option, const char *text)
{
	struct findings *findings = u->findings;

	findings_ask_if_unbounded(u->eval, findings,
	    arena_printf(
		&u->eval->arena, "`%s %s` names a file or folder of its own", u->name, option));
	findings->unpredictable = true;
	findings_add_path(u->eval, findings, text != NULL ? &findings->dir : NULL,
	    text != NULL ? text : findings->words[u->at - 1]->text);
	if ((u->wrapper->traits & ASSIGNS) == 0)
		return;

	struct workdir dir = { 0 };
	if (text != NULL)
		dir = paths_follow(u->eval, paths_join(u->eval, &findings->dir, text));
	/* The shell expands the command's words before env has moved. */
	for (size_t i = u->at; i < findings->count; i++)
		if (!findings->words[i]->literal)
			dir = (struct workdir){ 0 };
	u->out->dir = dir;
	u->out->changes_dir = true;
}

static bool
takes_value(const struct wrapper *wrapper, const char *option)
{
	return name_in(wrapper->valued, option) || name_in(wrapper->with_path, option);
}

/* `rest` is what follows the option's name in its word. False if the table does not explain it. */
static bool
read_value(struct wrapper_parser *u, const char *option, const char *rest)
{
	bool literal = true;

	/* A shell takes the value from the next word, even inside a cluster. */
	if ((u->wrapper->traits & IS_SHELL) && rest != NULL)
		return false;
	if (rest == NULL) {
		if (u->at == u->findings->count)
			return false;
		rest = u->findings->words[u->at]->text;
		literal = u->findings->words[u->at]->literal;
		skip_word(u, false);
	}
	if (name_in(u->wrapper->with_path, option)) {
		bool has_tilde = u->findings->words[u->at - 1]->has_tilde;

		note_path(u, option,
		    !literal        ? NULL
			: has_tilde ? paths_expand_home(u->eval, rest)
				    : rest);
		return true;
	}
	note_option(u, option, rest);
	if (u->wrapper->traits & IS_SHELL)
		return name_in(SHELL_SETTINGS, rest);
	return u->out->placeholder != rest || (literal && *rest != '\0');
}

static bool
read_option(struct wrapper_parser *u, const char *text)
{
	const struct wrapper *wrapper = u->wrapper;

	if ((wrapper->traits & ADDS_ARGUMENTS) && name_in("-i --replace", text)) {
		note_option(u, "-I", "{}");
		return true;
	}
	if (name_in(wrapper->flags, text)) {
		note_option(u, text, NULL);
		return true;
	}
	if (text[1] == '-') {
		size_t length = strcspn(text, "=");
		const char *name = arena_copy(&u->eval->arena, text, length);

		return takes_value(wrapper, name) &&
		    read_value(u, name, text[length] == '=' ? text + length + 1 : NULL);
	}
	for (const char *at = text + 1; *at != '\0'; at++) {
		const char name[] = { '-', *at, '\0' };

		if (takes_value(wrapper, name))
			return read_value(u, name, at[1] != '\0' ? at + 1 : NULL);
		if (!name_in(wrapper->flags, name))
			return false;
		note_option(u, name, NULL);
	}
	return text[1] != '\0';
}

static bool
read_options(struct wrapper_parser *u)
{
	const char *starts = (u->wrapper->traits & IS_SHELL) ? "-+" : "-";

	while (
	    u->at < u->findings->count && is_one_of(u->findings->words[u->at]->text[0], starts)) {
		const struct word *word = u->findings->words[u->at++];

		if (strcmp(word->text, "--") == 0)
			break;
		if (u->findings->count == 2 && name_in("--version --help", word->text))
			return false;
		if (!word->literal || word->text[0] == '+' || !read_option(u, word->text)) {
			/* What a shell is given is still found, by policy/shell/runner_guess.h. */
			bool is_found = (u->wrapper->traits & IS_SHELL) && word->literal;

			(is_found ? findings_ask_if_unbounded : findings_ask_if_hidden)(u->eval,
			    u->findings,
			    arena_printf(&u->eval->arena,
				"`%s %s` is not understood, so what it runs cannot be judged",
				u->name, eval_quote(u->eval, word->text)));
			return false;
		}
	}
	return true;
}

static void
ask_for_unseen_script(const struct eval *eval, struct findings *findings)
{
	bool no_prefix_grant = findings->no_prefix_grant;

	findings_ask_if_unbounded(eval, findings, "this shell runs commands that cannot be judged");
	/* The name of a script is all there is to see, and a prefix shows it. */
	findings->no_prefix_grant =
	    no_prefix_grant || findings->count == 1 || findings->words[1]->text[0] == '-';
}

static bool
is_assignment(const struct word *word)
{
	const struct segment *s = word->segments;

	for (; s != NULL && s->kind == SEGMENT_TEXT; s = s->next)
		if (memchr(s->text, '=', s->length) != NULL)
			return true;
	return false;
}

static bool
find_inner(struct wrapper_parser *u)
{
	struct wrapped_command *out = u->out;
	struct word **words = u->findings->words;
	size_t count = u->findings->count;
	unsigned traits = u->wrapper->traits;

	if ((traits & SKIPS_OPERAND) && u->at < count)
		skip_word(u, true);
	if (strcmp(u->name, "flock") == 0 && u->at < count &&
	    name_in("-c --command", words[u->at]->text)) {
		u->at++;
		u->has_string = out->plain_sh = true;
	}
	out->assignments = u->at;
	while ((traits & ASSIGNS) && u->at < count && is_assignment(words[u->at]))
		skip_word(u, false);
	out->inner = u->at;
	if ((traits & IS_SHELL) && (!u->has_string || u->at == count)) {
		ask_for_unseen_script(u->eval, u->findings);
		return false;
	}
	if (u->has_string)
		out->line_words = 1;
	else if ((traits & JOINS) && !u->no_shell)
		out->line_words = count - u->at;
	/* A later -n or -L cancels -I. */
	out->appends_arguments =
	    (traits & ADDS_ARGUMENTS) && (out->placeholder == NULL || u->batches);
	return !u->only_looks_up && (u->at < count || (traits & ADDS_ARGUMENTS));
}

void
wrappers_name_placeholder(
    struct eval *eval, struct findings *findings, size_t from, size_t to, const char *placeholder)
{
	struct word **words = findings->words;
	size_t at = from + 1;

	if (!eval->contains_anything || from >= to ||
	    !name_in(SHELLS, name_after_slash(words[from]->text)))
		return;
	while (at < to && words[at]->literal && words[at]->text[0] == '-')
		at++;
	if (at == to || !words[at]->literal || strstr(words[at]->text, placeholder) == NULL ||
	    at == from + 1 || strchr(words[at - 1]->text, 'c') == NULL)
		return;

	struct buf line = { 0 };
	const char *rest = words[at]->text;
	for (const char *found; (found = strstr(rest, placeholder)) != NULL;
	     rest = found + strlen(placeholder))
		buf_printf(&line, "%.*s${REPLY}", (int)(found - rest), rest);
	buf_puts(&line, rest);
	eval->budget -= (long)line.length / 4;
	findings_replace_word(eval, findings, at, arena_take(&eval->arena, &line));
}

bool
wrappers_unwrap(struct eval *eval, struct findings *findings, struct wrapped_command *out)
{
	const char *program = findings->words[0]->text;
	struct wrapper_parser u = { .eval = eval,
		.findings = findings,
		.name = name_after_slash(program),
		.out = out,
		.at = 1 };

	u.wrapper = wrapper_table_find(u.name);
	if (u.wrapper == NULL) {
		if (name_in(OTHER_SHELLS, u.name) &&
		    !(findings->count == 2 && strcmp(findings->words[1]->text, "--version") == 0))
			ask_for_unseen_script(eval, findings);
		return false;
	}
	*out = (struct wrapped_command){
		.transparent =
		    (u.wrapper->traits & TRANSPARENT) && name_of_system_program(program) != NULL,
		.in_shell = (u.wrapper->traits & IN_SHELL) && u.name == program,
		.plain_sh = (u.wrapper->traits & PLAIN_SH) != 0,
	};
	if (!read_options(&u) || !find_inner(&u))
		return false;
	if (out->placeholder != NULL)
		wrappers_name_placeholder(
		    eval, findings, out->inner, findings->count, out->placeholder);
	return true;
}
