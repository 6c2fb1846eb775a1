/* A word is flattened to a pattern, with a backslash before each quoted special character. */
#include "policy/context/expand.h"

#include <fnmatch.h>

#include "lib/text.h"
#include "policy/shell/braces.h"
#include "policy/shell/names.h"
#include "protocol/facts.h"

#define GLOB_CHARACTERS "*?["
#define SPECIAL_CHARACTERS "\\*?[]{},~!^"
#define GLOB3_CHARACTERS "\\*?[]{}" /* special to the agent's glob(3) */

bool
word_is_single(const struct word *word)
{
	for (const struct segment *s = word->segments; s != NULL; s = s->next)
		if ((s->kind == SEGMENT_VARIABLE || s->kind == SEGMENT_OTHER) &&
		    (!s->quoted || s->multiword))
			return false;
	return !word->has_glob && !word->has_braces;
}

bool
word_is_pipe(const struct word *word)
{
	const struct segment *first = word->segments;

	return first != NULL && first->kind == SEGMENT_PIPE && first->next == NULL;
}

static void
append_escaped(struct buf *out, const char *text, size_t length, const char *special)
{
	for (size_t i = 0; i < length; i++) {
		if (is_one_of(text[i], special))
			buf_putc(out, '\\');
		buf_putc(out, text[i]);
	}
}

static const char *
unescaped(struct eval *eval, const char *pattern)
{
	char *text = arena_copy(&eval->arena, pattern, strlen(pattern)), *out = text;

	for (const char *at = pattern; *at != '\0'; at++)
		*out++ = *(at += at[0] == '\\' && at[1] != '\0');
	*out = '\0';
	return text;
}

static const char *
find_unescaped(const char *pattern, const char *set)
{
	for (const char *at = pattern; *at != '\0'; at += 1 + (at[0] == '\\' && at[1] != '\0'))
		if (is_one_of(*at, set))
			return at;
	return NULL;
}

static bool
is_glob(const char *pattern)
{
	const char *bracket = find_unescaped(pattern, "[");

	return find_unescaped(pattern, "*?") != NULL ||
	    (bracket != NULL && find_unescaped(bracket, "]") != NULL);
}

static const char *
home_of(const struct eval *eval)
{
	return eval->question.home != NULL ? eval->question.home : "~";
}

static struct variable
look_up(struct eval *eval, const struct shell_state *state, const char *name)
{
	const struct variable *variable = shell_state_find(state, name);

	/* Values are followed for the sake of paths. Without rules on those, they stay unknown. */
	if (!eval->looks_at_paths)
		return (struct variable){ 0 };
	if (strcmp(name, "HOME") == 0)
		return (struct variable){ .value = home_of(eval) };
	if (strcmp(name, "PWD") == 0 && state->dir_count == 1)
		return (struct variable){ .value = paths_use_dir(eval, &state->dirs[0]) };
	return variable != NULL ? *variable : (struct variable){ 0 };
}

static bool
append_variable(struct eval *eval, const struct shell_state *state, const struct segment *segment,
    bool splits, struct buf *out)
{
	struct variable variable = look_up(eval, state, segment->name);
	const char *value = variable.value;

	if (value == NULL || (eval->budget -= (long)strlen(value) / 8) < 0)
		return false;
	if (variable.is_glob) {
		buf_puts(out, value);
		return true;
	}
	if (splits && (*value == '\0' || strpbrk(value, " \t\n\\") != NULL))
		return false;
	append_escaped(out, value, strlen(value), splits ? "{},~" : SPECIAL_CHARACTERS);
	return true;
}

/* The folder in which mktemp makes a file from that template, if it is sure to be there. */
static const char *
folder_of_template(const char *text)
{
	const char *name = name_after_slash(text);

	if (strstr(name, "XXX") == NULL || strpbrk(name, "$`") != NULL)
		return NULL;
	if (name == text || (name == text + 2 && text[0] == '.'))
		return ".";
	return name_in_n("/tmp/ /var/tmp/ ${TMPDIR:-/tmp}/", text, (size_t)(name - text)) ? "/tmp"
											  : NULL;
}

/*
 * A name that stands for what $(mktemp -d) prints, or NULL. A mktemp that fails prints nothing, so
 * only the forms that cannot be wrong count, and only where a script could do as much.
 */
static const char *
temporary_name(struct eval *eval, const struct word *word, const struct segment *segment)
{
	const struct effect *effect = word->effects;

	if (!eval->contains_anything || effect == NULL || effect->next != NULL ||
	    effect->kind != EFFECT_COMMANDS ||
	    !(text_starts_with(segment->text, "$(mktemp") ||
		text_starts_with(segment->text, "`mktemp")))
		return NULL;

	const struct command *command = effect->commands;
	while (command != NULL && command->kind == COMMAND_LIST && command->next == NULL)
		command = command->children;
	if (command == NULL || command->kind != COMMAND_SIMPLE || command->next != NULL ||
	    command->redirects != NULL || strcmp(command->words->text, "mktemp") != 0)
		return NULL;

	const struct word *argument = command->words->next;
	bool is_in_tmpdir = false;
	for (; argument != NULL && name_in("-d -q -t -dt --directory --tmpdir", argument->text);
	     argument = argument->next)
		is_in_tmpdir |= name_in("-t -dt --tmpdir", argument->text);

	const char *folder = argument == NULL ? "/tmp" : folder_of_template(argument->text);
	if (folder == NULL ||
	    (argument != NULL &&
		(argument->next != NULL || argument->text[0] == '-' ||
		    (is_in_tmpdir && strchr(argument->text, '/') != NULL))))
		return NULL;
	return arena_printf(&eval->arena, "%s/XXXXXX.tmp", is_in_tmpdir ? "/tmp" : folder);
}

/* NULL if some of it is unknown. In an assignment's value nothing is split or matched. */
static const char *
flatten(struct eval *eval, const struct shell_state *state, const struct word *word, bool assigned)
{
	struct buf out = { 0 };
	bool known = true;

	for (const struct segment *s = word->segments; s != NULL && known; s = s->next) {
		bool quoted = s->quoted || assigned;

		if (s->kind == SEGMENT_TEXT && s == word->segments && word->has_tilde) {
			/* Only a tilde for one's own home, at the very start, is followed. */
			known = s->text[0] == '~' &&
			    (s->length > 1 ? s->text[1] == '/' : s->next == NULL);
			append_escaped(
			    &out, home_of(eval), strlen(home_of(eval)), SPECIAL_CHARACTERS);
			append_escaped(&out, s->text + 1, known ? s->length - 1 : 0,
			    quoted ? SPECIAL_CHARACTERS : "");
		} else if (s->kind == SEGMENT_TEXT) {
			append_escaped(&out, s->text, s->length, quoted ? SPECIAL_CHARACTERS : "");
		} else if (s->kind == SEGMENT_OTHER) {
			const char *name = temporary_name(eval, word, s);

			known = name != NULL;
			buf_puts(&out, known ? name : "");
		} else {
			/* Braces come first, so $x{a,b} reads $xa and $xb. */
			known = s->kind == SEGMENT_VARIABLE &&
			    (!word->has_braces || s->quoted || s->text[1] == '{') &&
			    append_variable(eval, state, s, !quoted, &out) &&
			    out.length < PATH_MAX_BYTES;
		}
	}
	if (known)
		return arena_take(&eval->arena, &out);
	buf_free(&out);
	return NULL;
}

static void
append_arg(struct eval *eval, struct args *args, struct arg arg)
{
	if (args->count == args->capacity) {
		args->capacity = args->capacity * 2 + 8;
		struct arg *items = ARENA_ARRAY(&eval->arena, struct arg, args->capacity);
		if (args->count > 0)
			memcpy(items, args->items, args->count * sizeof(*items));
		args->items = items;
	}
	args->items[args->count++] = arg;
	eval->budget--;
}

static void
append_unknown(struct eval *eval, struct args *args, struct arg arg)
{
	const struct word *word = arg.word;
	const struct segment *s = word->segments;
	size_t length = 0;

	for (; s != NULL && s->kind == SEGMENT_TEXT; s = s->next)
		length += s->length;
	arg.single = word_is_single(word);
	if (!arg.single || word->has_tilde)
		length = s == NULL ? strcspn(word->text, GLOB_CHARACTERS "{~") : 0;
	arg.prefix = arena_copy(&eval->arena, word->text, length);
	append_arg(eval, args, arg);
}

/* ? and […] depend on the locale, so the agent is asked for *, and the answer is narrowed here. */
static void
append_widened(struct buf *out, const char *pattern)
{
	for (const char *at = pattern; *at != '\0'; at++) {
		const char *close = *at == '[' ? memrchr(at, ']', strcspn(at, "/")) : NULL;

		if (*at == '\\' && at[1] != '\0') {
			buf_append(out, at++, 2);
		} else {
			buf_putc(out, (char)(*at == '?' || close != NULL ? '*' : *at));
			at = close != NULL ? close : at;
		}
	}
}

static bool
may_match(const char *pattern, const char *literal, const char *name)
{
	for (const char *at = name; *at != '\0'; at++)
		if ((*at & 0x80) != 0)
			return true;
	return find_unescaped(pattern, "?[") == NULL || strpbrk(pattern, "\\:=^-") != NULL ||
	    strcmp(name, literal) == 0 || fnmatch(pattern, name, 0) == 0;
}

/* Appends the matches, less the `folder` that the agent put before each. False if it cannot. */
static bool
append_matches(struct eval *eval, struct args *args, struct arg arg, const json_t *matches,
    const char *folder, const char *pattern)
{
	const char *literal = arg.text;
	size_t i, before = args->count;
	json_t *pair;

	arg.matched = true;
	json_array_foreach(matches, i, pair) {
		const char *match = json_string_value(json_array_get(pair, 0));

		if (!text_starts_with(match, folder) || json_array_size(pair) != 2 ||
		    (eval->budget -= 8) < 0)
			return false;
		json_object_set(eval->matches, match, json_array_get(pair, 1));
		arg.text = match + strlen(folder);
		if (!may_match(pattern, literal, arg.text))
			continue;
		/* A file that is named like an option acts as one. */
		if (arg.text[0] == '-')
			return false;
		append_arg(eval, args, arg);
	}
	if (args->count == before)
		append_arg(eval, args,
		    (struct arg){
			.text = literal, .word = arg.word, .index = arg.index, .single = true });
	return true;
}

static bool
append_glob(struct eval *eval, const struct workdir *dir, struct args *args, struct arg arg,
    const char *pattern)
{
	const char *folder = "";
	struct buf key = { 0 };

	if (!eval->looks_at_paths)
		return false;
	if (pattern[0] != '/' && (folder = paths_use_dir(eval, dir)) == NULL)
		return false;
	if (pattern[0] != '/' && !text_ends_with(folder, "/"))
		folder = arena_printf(&eval->arena, "%s/", folder);
	if (strlen(folder) + strlen(pattern) >= PATH_MAX_BYTES ||
	    (eval->budget -= (long)strlen(folder) / 4) < 0)
		return false;

	json_t *matches = NULL;
	if (eval->question.facts_checked && eval->question.root != NULL && folder[0] != '~' &&
	    !text_starts_with(pattern, "\\~")) {
		append_escaped(&key, folder, strlen(folder), GLOB3_CHARACTERS);
		append_widened(&key, pattern);
		matches = eval_rely_on(eval, FACT_GLOBS, buf_text(&key), json_false());
		buf_free(&key);
	} else if (eval->question.facts_checked && eval->question.home != NULL) {
		return false;
	}
	if (json_is_array(matches))
		return append_matches(eval, args, arg, matches, folder, pattern);
	if (matches != NULL && !json_is_false(matches))
		return false;
	arg.glob = pattern;
	append_arg(eval, args, arg);
	return true;
}

void
expand_existing(struct eval *eval, const struct workdir *dir, const char *folder, const char *glob,
    struct args *args)
{
	struct buf text = { 0 };
	size_t before = args->count;

	append_escaped(&text, folder, strlen(folder), GLOB3_CHARACTERS);
	buf_printf(&text, "/%s", glob);
	const char *pattern = arena_take(&eval->arena, &text);
	if (!append_glob(eval, dir, args, (struct arg){ .text = pattern }, pattern) ||
	    (args->count > before && !args->items[before].matched))
		args->count = before;
}

enum presence
expand_presence(struct eval *eval, const char *path)
{
	struct buf key = { 0 };

	if (!eval->question.facts_checked || path[0] != '/')
		return PRESENCE_UNKNOWN;
	append_escaped(&key, path, strlen(path), GLOB3_CHARACTERS);

	const json_t *itself = eval_rely_on(eval, FACT_GLOBS, buf_text(&key), json_false());
	buf_puts(&key, "/.");
	const json_t *folder = eval_rely_on(eval, FACT_GLOBS, buf_text(&key), json_false());
	buf_free(&key);
	if (!json_is_array(itself) || !json_is_array(folder))
		return PRESENCE_UNKNOWN;
	if (json_array_size(folder) > 0)
		return PRESENCE_FOLDER;
	return json_array_size(itself) > 0 ? PRESENCE_FILE : PRESENCE_NONE;
}

static bool
append_pattern(struct eval *eval, const struct shell_state *state, struct args *args,
    struct arg arg, const char *pattern)
{
	/* A tilde that braces moved to the front would be expanded. */
	if (pattern[0] == '~' || (eval->budget -= (long)strlen(pattern) / 4 + 4) < 0)
		return false;
	arg.text = unescaped(eval, pattern);
	if (is_glob(pattern))
		return state->dir_count == 1 &&
		    append_glob(eval, &state->dirs[0], args, arg, pattern);
	append_arg(eval, args, arg);
	return true;
}

static bool
append_known(struct eval *eval, const struct shell_state *state, struct args *args, struct arg arg)
{
	const char *pattern = eval->budget >= 0 ? flatten(eval, state, arg.word, false) : NULL;
	struct brace_words words;

	if (pattern == NULL)
		return false;
	if (!arg.word->has_braces)
		return append_pattern(eval, state, args, arg, pattern);
	words.count = 0;
	bool known = braces_expand(&eval->arena, pattern, &arg.word->span, &words);
	eval->budget -= (long)((words.count + 1) * (strlen(pattern) + 8));
	for (size_t i = 0; known && i < words.count; i++)
		known = append_pattern(eval, state, args, arg, words.items[i]);
	return known;
}

void
expand_word(struct eval *eval, const struct shell_state *state, const struct word *word,
    size_t index, struct args *args)
{
	struct arg arg = { .word = word, .index = index, .single = true };
	size_t before = args->count;

	if (word->literal && !word->has_tilde) {
		arg.text = word->text;
		append_arg(eval, args, arg);
	} else if (!append_known(eval, state, args, arg)) {
		args->count = before;
		append_unknown(eval, args, arg);
	}
}

static bool
is_number(const struct shell_state *state, const struct word *word)
{
	const struct segment *only = NULL;

	for (const struct segment *s = word->segments; s != NULL; s = s->next) {
		if (s->length > 0 && only != NULL)
			return false;
		only = s->length > 0 ? s : only;
	}
	if (only == NULL || only->kind == SEGMENT_TEXT)
		return is_integer(word->text);
	return only->kind == SEGMENT_NUMBER ||
	    (only->kind == SEGMENT_VARIABLE && shell_state_is_numeric(state, only->name));
}

struct variable
expand_value(
    struct eval *eval, const struct shell_state *state, const char *name, const struct word *word)
{
	struct variable variable = { .name = name, .numeric = is_number(state, word) };
	const char *pattern =
	    strstr(word->text, ":~") == NULL ? flatten(eval, state, word, true) : NULL;

	if (pattern != NULL) {
		variable.is_glob = is_glob(pattern);
		variable.value = variable.is_glob ? pattern : unescaped(eval, pattern);
	}
	return variable;
}
