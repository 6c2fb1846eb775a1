#include "policy/shell/braces.h"

#include "policy/shell/names.h"

#define MAX_TEXT 1024
#define MAX_GROUPS 8

struct group {
	const char *open, *close;
	bool has_comma, has_dots;
};

/* The next comma or closing brace of the group that `at` is in, or NULL. */
static const char *
next_boundary(const char *at, bool *has_dots)
{
	for (size_t depth = 0; *at != '\0'; at++) {
		if (*at == '\\' && at[1] != '\0')
			at++;
		else if (depth == 0 && (*at == ',' || *at == '}'))
			return at;
		else if (depth == 0 && at[0] == '.' && at[1] == '.')
			*has_dots = true;
		else
			depth += (size_t)((*at == '{') - (*at == '}'));
	}
	return NULL;
}

/* Finds the first group that expands, if any. False if the braces do not pair up. */
static bool
find_group(const char *text, struct group *group)
{
	size_t depth = 0;

	*group = (struct group){ 0 };
	for (const char *at = text; *at != '\0'; at++) {
		if (*at == '\\' && at[1] != '\0') {
			at++;
		} else if (*at == '}' && depth-- == 0) {
			return false;
		} else if (*at == '{' && (depth++, group->open == NULL)) {
			struct group found = { .open = at, .close = at };

			while ((found.close = next_boundary(found.close + 1, &found.has_dots)) !=
				NULL &&
			    *found.close == ',')
				found.has_comma = true;
			if (found.has_comma || found.has_dots)
				*group = found;
		}
	}
	return depth == 0;
}

/* Reads {1..5} or {a..e}. Steps and leading zeros are left unknown. */
static bool
read_range(const char *open, const char *close, long *from, long *to)
{
	const char *at = open + 1;

	if (close - open == 5 && is_letter(at[0]) && at[1] == '.' && at[2] == '.' &&
	    is_letter(at[3])) {
		*from = (unsigned char)at[0];
		*to = (unsigned char)at[3];
		return true;
	}
	for (long *end = from;; end = to, at += 2) {
		size_t length = strspn(at, DIGITS);

		if (length == 0 || length > 9 || (length > 1 && *at == '0'))
			return false;
		*end = strtol(at, NULL, 10);
		at += length;
		if (end == to)
			return at == close;
		if (at[0] != '.' || at[1] != '.')
			return false;
	}
}

struct expansion {
	struct arena *arena;
	const struct span *typed;
	struct brace_words *out;
};

static bool expand(const struct expansion *e, const char *text, int depth);

static bool
expand_with(const struct expansion *e, const char *text, const struct group *group,
    const char *choice, size_t length, int depth)
{
	return expand(e,
	    arena_printf(e->arena, "%.*s%.*s%s", (int)(group->open - text), text, (int)length,
		choice, group->close + 1),
	    depth + 1);
}

static bool
expand_range(const struct expansion *e, const char *text, const struct group *group, int depth)
{
	long from, to;

	/* A range counts only if it was typed as one, without quotes or variables. */
	if (!read_range(group->open, group->close, &from, &to) || e->typed->length > MAX_TEXT ||
	    memmem(e->typed->text, e->typed->length, group->open,
		(size_t)(group->close - group->open) + 1) == NULL)
		return false;
	for (long at = from;; at += from < to ? 1 : -1) {
		const char *choice = is_letter(group->open[1])
		    ? arena_printf(e->arena, "%c", (char)at)
		    : arena_printf(e->arena, "%ld", at);

		if (!expand_with(e, text, group, choice, strlen(choice), depth))
			return false;
		if (at == to)
			return true;
	}
}

static bool
expand(const struct expansion *e, const char *text, int depth)
{
	struct group group;

	if (depth > MAX_GROUPS || e->out->count == BRACES_MAX_WORDS || !find_group(text, &group))
		return false;
	if (group.open == NULL) {
		e->out->items[e->out->count++] = text;
		/* An empty word vanishes or not, depending on quotes that no longer show. */
		return *text != '\0';
	}
	if (!group.has_comma)
		return expand_range(e, text, &group, depth);
	for (const char *at = group.open, *end; at < group.close; at = end) {
		end = next_boundary(at + 1, &group.has_dots);
		if (!expand_with(e, text, &group, at + 1, (size_t)(end - at - 1), depth))
			return false;
	}
	return true;
}

bool
braces_expand(
    struct arena *arena, const char *text, const struct span *typed, struct brace_words *out)
{
	struct expansion e = { .arena = arena, .typed = typed, .out = out };

	return strlen(text) <= MAX_TEXT && expand(&e, text, 0);
}

bool
braces_are_numbers(const struct word *word)
{
	const char *text = word->text;
	long from, to;

	return word->has_braces && !word->quoted && text[0] == '{' && is_digit(text[1]) &&
	    text[strlen(text) - 1] == '}' && read_range(text, text + strlen(text) - 1, &from, &to);
}
