/* Wherever a word could be read in two ways, it is read in the one that asks. */
#include "policy/programs/arguments.h"

#include "lib/text.h"
#include "policy/shell/names.h"

struct argument_parser {
	struct eval *eval;
	struct findings *findings;
	const struct program *program;
	const char *name;
	const struct workdir *dir;
	const struct arg *at, *end;
	const struct arg *dashes; /* the --, or NULL */
	const struct arg **operands;
	size_t operand_count;
	bool has_script, lists, has_path;
	bool descends, picks_names, seeks_secret;
	bool ended;       /* by -- */
	bool maybe_value; /* the option before may have taken this word as its value */
	bool end_maybe_value;
};

static bool
has(const struct argument_parser *r, enum program_trait trait)
{
	return (r->program->traits & trait) != 0;
}

bool
arg_may_be_option(const struct eval *eval, const struct arg *arg)
{
	if (arg->text == NULL)
		return !word_is_pipe(arg->word) &&
		    (arg->prefix[0] == '\0' || is_one_of(arg->prefix[0], "-+"));
	return arg_is_guess(eval, arg) && is_one_of(arg->glob[0], "*?[-");
}

bool
arguments_matter(const struct program *program)
{
	return program->traits != NO_PATHS || program->reads_only != NULL ||
	    program->options[OPT_UNSAFE] != NULL || program->options[OPT_PATH] != NULL;
}

static void
note_effect(struct argument_parser *r, const char *text, const char *what)
{
	if (!has(r, NOT_A_READER))
		findings_argument_effect(r->eval, r->findings, r->name, text, what);
}

static void
note_unsafe(struct argument_parser *r, const char *text)
{
	note_effect(r, text, "can write files or run programs");
	if (!has(r, MAY_WRITE))
		findings_ask_if_strict(r->eval, r->findings, r->findings->side_effect);
}

static void
add_path(struct argument_parser *r, const struct arg *arg, const char *text)
{
	if (!text_equal(text, "-"))
		findings_add_arg(r->eval, r->findings, r->dir, arg, text);
}

/* An unknown word that may be anything, and so any option. */
static void
read_unknown(struct argument_parser *r, const struct arg *arg)
{
	const struct program *program = r->program;

	if (program->options[OPT_UNSAFE] != NULL ||
	    has(r, ONLY_LISTED | NO_OPERANDS | ONE_OPERAND) || program->reads_only != NULL)
		note_effect(r, arg->word->text, "has an argument that is not known until it runs");
	if (has(r, ASKS_IF_UNKNOWN))
		findings_ask_if_strict(r->eval, r->findings, r->findings->side_effect);
	if (arg->text == NULL && (!has(r, NO_PATHS) || program->options[OPT_PATH] != NULL))
		add_path(r, arg, NULL);
}

static bool
names_secret(const char *pattern)
{
	static const char *const any_case[] = { "secret", "password", "api_key", "apikey" };

	for (size_t i = 0; i < COUNT_OF(any_case); i++)
		if (strcasestr(pattern, any_case[i]) != NULL)
			return true;
	return strstr(pattern, "TOKEN") != NULL || strstr(pattern, "KEY") != NULL;
}

static void
read_script(struct argument_parser *r, const struct arg *arg, const char *text)
{
	r->has_script = true;
	r->seeks_secret |= text != NULL && names_secret(text);
	if (has(r, MENTIONS))
		findings_add_mention(r->eval, r->findings, arg->index);
	if (r->program->reads_only == NULL)
		return;
	if (text == NULL || arg->matched || arg_is_guess(r->eval, arg))
		note_effect(r, arg->word->text, "has a script that is not known until it runs");
	else if (!r->program->reads_only(text))
		note_effect(r, text, "may do more than read its input");
}

/* Whoever picks files by *.env* means .env too. */
static void
add_shortest_name(struct argument_parser *r, const struct arg *arg, const char *pattern)
{
	struct buf name = { 0 };

	for (const char *at = name_after_slash(pattern); *at != '\0'; at++)
		if (!is_one_of(*at, "*[]"))
			buf_putc(&name, *at);
	const char *shortest = arena_take(&r->eval->arena, &name);
	if (shortest[0] != '\0' && strpbrk(pattern, "*[") != NULL)
		add_path(r, arg, shortest);
}

static void
read_value(
    struct argument_parser *r, enum option_kind kind, const struct arg *arg, const char *text)
{
	if (!arg->single)
		read_unknown(r, arg);
	if (kind == OPT_SCRIPT)
		read_script(r, arg, text);
	if (kind == OPT_SCRIPT_FILE) {
		r->has_script = true;
		if (r->program->reads_only != NULL)
			note_effect(r, arg->word->text, "takes its script from a file");
	}
	if (kind == OPT_PATH || kind == OPT_SCRIPT_FILE || kind == OPT_PATH_PAIR ||
	    kind == OPT_UNSAFE || kind == OPT_INDIRECT) {
		add_path(r, arg, text);
		/* Some programs drop the = of -f=name. */
		if (text != NULL && text[0] == '=')
			add_path(r, arg, text + 1);
	} else if (kind == OPT_NAMES && has(r, REVISIONS)) {
		add_path(r, arg,
		    text != NULL && strchr(text, ':') != NULL ? strrchr(text, ':') + 1 : text);
	} else if (arg->matched || arg->glob != NULL ||
	    (kind == OPT_NAMES && text != NULL && !is_one_of(text[0], "!/"))) {
		add_path(r, arg, text);
	}
	if (kind == OPT_NAMES && text != NULL && text[0] != '!' && !has(r, REVISIONS)) {
		add_shortest_name(r, arg, text);
		r->picks_names |= text[strspn(text, "*/.")] != '\0';
	}
}

/* Takes the next word as the option's value, unless it is safer read as an option or operand. */
static void
take_value(struct argument_parser *r, enum option_kind kind)
{
	if (r->at == r->end)
		return;

	const struct arg *value = r->at;
	if ((r->maybe_value || has(r, REVISIONS)) &&
	    (value->text != NULL ? value->text[0] == '-'
				 : r->program->options[OPT_UNSAFE] != NULL)) {
		r->has_script |= kind == OPT_SCRIPT || kind == OPT_SCRIPT_FILE;
		if (kind == OPT_SCRIPT && r->program->reads_only != NULL)
			read_script(r, value, value->text);
		return;
	}
	r->at++;
	read_value(r, kind, value, value->text);
	/* In head -5c, the c takes no value. */
	bool after_count = text_starts_with(value[-1].text, "-") && is_digit(value[-1].text[1]);
	if (kind == OPT_TEXT && (after_count || (r->maybe_value && has(r, UNSURE_VALUES))))
		add_path(r, value, value->text);
}

static bool
takes_value(enum option_kind kind)
{
	return kind >= OPT_TEXT && kind <= OPT_PATH_PAIR;
}

/* With `attached`, `value` came in the option's own word, and is NULL if it is unknown. */
static void
read_option(struct argument_parser *r, enum option_kind kind, const struct arg *arg, bool attached,
    const char *value)
{
	const char *typed = arg->text != NULL ? arg->text : arg->word->text;

	r->lists |= kind == OPT_LISTS;
	r->descends |= kind == OPT_DESCENDS;
	r->has_script |= kind == OPT_NO_SCRIPT;
	if (kind == OPT_UNSAFE)
		note_unsafe(r, typed);
	if (kind == OPT_INDIRECT) {
		note_effect(r, typed, "reads files that it does not name, which may lie anywhere");
		r->findings->no_prefix_grant = true;
	}
	if (kind == OPT_UNLISTED && has(r, ONLY_LISTED))
		note_effect(r, typed, "is not known to only read");

	if (attached && kind == OPT_UNLISTED) {
		if (!has(r, NO_PATHS) &&
		    (value == NULL || has(r, NOT_A_READER) || value[0] == '.' ||
			strchr(value, '/') != NULL))
			add_path(r, arg, value);
	} else if (attached) {
		read_value(r, kind, arg, value);
	} else if (takes_value(kind)) {
		if (kind == OPT_TEXT_PAIR || kind == OPT_PATH_PAIR)
			take_value(r, OPT_TEXT);
		take_value(r, kind);
	}
}

static enum option_kind
kind_of(const struct program *program, const char *name, size_t length)
{
	enum option_kind kind = OPT_FLAG;

	while (kind < OPT_UNLISTED &&
	    (program->options[kind] == NULL || !name_in_n(program->options[kind], name, length)))
		kind++;
	return kind;
}

/* Most programs take any unambiguous start of a long option. */
static bool
read_abbreviation(struct argument_parser *r, const char *text, size_t length, const struct arg *arg)
{
	for (enum option_kind kind = OPT_INDIRECT; kind > OPT_FLAG; kind--) {
		if (!name_abbreviates(r->program->options[kind], text, length))
			continue;
		if (kind == OPT_UNSAFE)
			note_unsafe(r, text);
		note_effect(r, text, "may be short for another option; spell it out");
		r->has_script = true;
		if (text[length] == '=')
			add_path(r, arg, arg->text != NULL ? text + length + 1 : NULL);
		return true;
	}
	return false;
}

/* These two return whether the next word may be the value of an option that is not listed. */
static bool
read_long(struct argument_parser *r, const struct arg *arg, const char *text)
{
	size_t length = strcspn(text, "=");
	bool attached = text[length] == '=';
	enum option_kind kind = kind_of(r->program, text, length);

	if (kind != OPT_UNLISTED || !read_abbreviation(r, text, length, arg))
		read_option(r, kind, arg, attached,
		    attached && arg->text != NULL ? text + length + 1 : NULL);
	return kind == OPT_UNLISTED && !attached;
}

static bool
read_cluster(struct argument_parser *r, const struct arg *arg)
{
	bool unlisted = false;

	for (const char *at = arg->text + 1; *at != '\0'; at++) {
		const char name[] = { '-', *at };
		enum option_kind kind = kind_of(r->program, name, sizeof(name));

		/* As in -I/usr/include, where nobody knows which letters take values. */
		if (!is_letter(*at) && !is_digit(*at) && kind == OPT_UNLISTED &&
		    has(r, NOT_A_READER)) {
			add_path(r, arg, at + (*at == '='));
			return false;
		}
		if (at[1] != '\0' &&
		    (takes_value(kind) || kind == OPT_ATTACHED || kind == OPT_UNSAFE)) {
			read_option(r, kind, arg, true, at + 1);
			return false;
		}
		r->maybe_value |= unlisted;
		read_option(r, kind, arg, false, NULL);
		unlisted = kind == OPT_UNLISTED && !is_digit(*at);
	}
	return unlisted;
}

/* If the -- was really an option's value, then what follows it are still options. */
static void
check_after_end(struct argument_parser *r, const struct arg *arg)
{
	const char *text = arg->text, *unsafe = r->program->options[OPT_UNSAFE];

	if (arg_may_be_option(r->eval, arg))
		read_unknown(r, arg);
	if (text == NULL || text[0] != '-')
		return;

	size_t length = strcspn(text, "=");
	bool unsafe_found = text[1] == '-' && length > 2 &&
	    (name_in_n(unsafe, text, length) || name_abbreviates(unsafe, text, length));
	for (const char *at = text + 1; text[1] != '-' && *at != '\0'; at++)
		unsafe_found |= name_in_n(unsafe, (const char[]){ '-', *at }, 2);
	if (unsafe_found)
		note_unsafe(r, text);
}

static void
read_argument(struct argument_parser *r, const struct arg *arg)
{
	const char *text = arg->text;
	bool maybe_value = false;

	if (r->ended) {
		if (r->end_maybe_value)
			check_after_end(r, arg);
		r->operands[r->operand_count++] = arg;
	} else if (text == NULL && arg->single && text_starts_with(arg->prefix, "--") &&
	    strchr(arg->prefix, '=') != NULL) {
		read_long(r, arg, arg->prefix);
	} else if (text == NULL || text[0] != '-' || text[1] == '\0') {
		if (arg_may_be_option(r->eval, arg))
			read_unknown(r, arg);
		r->operands[r->operand_count++] = arg;
		r->ended = has(r, OPTIONS_FIRST);
	} else if (strcmp(text, "--") == 0) {
		r->ended = true;
		r->dashes = arg;
		r->end_maybe_value = r->maybe_value;
	} else {
		if (arg_is_guess(r->eval, arg) && strcspn(text, "*?[") < strcspn(text, "="))
			read_unknown(r, arg);
		maybe_value = text[1] == '-' || has(r, NO_CLUSTERS) ? read_long(r, arg, text)
								    : read_cluster(r, arg);
	}
	r->maybe_value = maybe_value;
}

/* After a revision, a path starts at the top of the repository unless it starts with ./ or ../. */
static void
add_path_from_top(struct argument_parser *r, const struct arg *arg, const char *text)
{
	if (text_starts_with(text, "./") || text_starts_with(text, "../")) {
		add_path(r, arg, text);
		return;
	}
	struct workdir top = paths_repository(r->eval, r->dir);

	findings_add_arg(r->eval, r->findings, &top, arg, *text != '\0' ? text : ".");
}

/* HEAD:.env, :0:.env and :(top).env name a file. :!name and :(exclude)name leave one out. */
static void
read_revision(struct argument_parser *r, const struct arg *arg)
{
	const char *text = arg->text, *first = strchr(text, ':'), *last = strrchr(text, ':');

	/* git diff takes any operand for a file if one of that name exists. */
	if (first != text || has(r, UNSURE_VALUES))
		add_path(r, arg, text);
	if (text[0] == ':' && (is_one_of(text[1], "!^") || text_starts_with(text, ":(exclude")))
		return;
	if (text_starts_with(text, ":(") && strchr(text, ')') != NULL) {
		const char *name = strchr(text, ')') + 1;

		(strstr(text, "top") != NULL ? add_path_from_top : add_path)(r, arg, name);
		return;
	}
	if (first != NULL)
		add_path_from_top(r, arg, first + 1 + (first == text && first[1] == '/'));
	if (last != first)
		add_path_from_top(r, arg, last + 1);
}

/* Any search of a folder may meet its .env, but to ask for each would be too much. */
static void
add_searched_secrets(struct argument_parser *r, const char *folder)
{
	struct args found = { 0 };

	if (!r->descends || !r->seeks_secret || r->picks_names || folder == NULL || *folder == '\0')
		return;
	expand_existing(r->eval, r->dir, folder, ".env*", &found);
	for (size_t i = 0; i < found.count; i++)
		findings_add_path(r->eval, r->findings, r->dir, found.items[i].text);
}

static void
read_operand(struct argument_parser *r, const struct arg *arg)
{
	const char *text = arg->text;

	if (r->program->reads_only != NULL && !has(r, TAKES_SCRIPT) && !r->lists &&
	    (text == NULL || !r->program->reads_only(text)))
		note_effect(r, arg->word->text, "may do more than read");
	if (has(r, NO_PATHS))
		return;
	r->has_path = true;
	if (text != NULL && has(r, REVISIONS)) {
		struct path *before = r->findings->paths;

		read_revision(r, arg);
		for (struct path *path = r->findings->paths; path != before; path = path->next)
			path->in_history =
			    strchr(text, ':') != NULL || (r->dashes != NULL && arg > r->dashes);
		return;
	}
	const struct path *earlier = r->findings->paths;
	add_path(r, arg, text);
	if (r->findings->paths != earlier && has(r, NOT_A_READER) && !has(r, NAMES_ALL)) {
		r->findings->paths->may_be_text = true;
		r->findings->paths->is_address = text != NULL && strstr(text, "..") == NULL &&
		    (text_starts_with(text, "http://") || text_starts_with(text, "https://"));
	}
	add_searched_secrets(r, text);
	/* As in dd of=/dev/sda or make DESTDIR=/usr. */
	if (text != NULL && has(r, NOT_A_READER) && text[name_length(text)] == '=')
		add_path(r, arg, text + name_length(text) + 1);
	/* As in curl -d @FILE or -F name=@FILE. */
	if (text != NULL && name_in("curl http https xh", r->name) && strstr(text, "://") == NULL &&
	    strchr(text, '@') != NULL)
		add_path(r, arg, strchr(text, '@') + 1);
}

static void
read_operands(struct argument_parser *r)
{
	size_t limit = has(r, NO_OPERANDS) ? 0 : 1;

	for (size_t i = 0; i < r->operand_count; i++) {
		const struct arg *arg = r->operands[i];
		bool many = !arg->single || arg_is_guess(r->eval, arg);

		if (has(r, NO_OPERANDS | ONE_OPERAND) && !r->lists && (i >= limit || many)) {
			note_effect(r, arg->word->text, "changes or writes what it names");
			if (!has(r, MAY_WRITE) && !many)
				findings_ask_if_strict(
				    r->eval, r->findings, r->findings->side_effect);
		}
		if (has(r, ASKS_IF_UNKNOWN) && arg->text == NULL)
			read_unknown(r, arg);
		if (i == 0 && has(r, TAKES_SCRIPT) && !r->has_script) {
			read_script(r, arg, arg->text);
			if (!many && !arg->matched)
				continue;
		}
		read_operand(r, arg);
	}
}

void
arguments_analyze(struct eval *eval, struct findings *findings, const struct program *program,
    const char *name, const struct workdir *dir, const struct arg *args, size_t count)
{
	struct argument_parser r = { .eval = eval,
		.findings = findings,
		.program = program,
		.name = name,
		.dir = dir,
		.at = args,
		.end = count > 0 ? args + count : args,
		.operands = ARENA_ARRAY(&eval->arena, const struct arg *, count) };

	findings->reads_only = !has(&r, NOT_A_READER);
	while (r.at != r.end)
		read_argument(&r, r.at++);
	read_operands(&r);
	/* An operand may really be an option's value, so the working directory always counts. */
	if (has(&r, READS_CWD) && !r.has_path) {
		add_searched_secrets(&r, ".");
		findings_add_path(eval, findings, dir, ".");
	} else if (has(&r, READS_CWD | NOT_A_READER) && !has(&r, NAMES_ALL)) {
		findings_add_workdir(eval, findings, dir);
	}
}
