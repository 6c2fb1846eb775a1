#include "protocol/search/search_glob.h"

#include <string.h>

#include "lib/glob.h"
#include "lib/text.h"

#define MAX_ALTERNATIVES 256

struct search_glob {
	struct buf patterns; /* each ended by a NUL; two for an alternative: itself, and below it */
	size_t count;
	bool is_negated;
};

/* The next of `wanted` that is not escaped, in a class, or in braces that open here; or the end. */
static const char *
find_unquoted(const char *at, const char *wanted)
{
	for (int depth = 0; *at != '\0' && (depth > 0 || strchr(wanted, *at) == NULL); at++) {
		const char *class_end = *at == '[' && at[1] != '\0' ? strchr(at + 2, ']') : NULL;

		depth += (*at == '{') - (*at == '}' && depth > 0);
		at = class_end != NULL ? class_end : at + (*at == '\\' && at[1] != '\0');
	}
	return at;
}

static void
add_pattern(struct search_glob *glob, const char *pattern)
{
	for (const char *at = pattern; *at != '\0'; at++) {
		buf_putc(&glob->patterns, *at);
		/* Whoever writes src/ and then **.c means any depth, though git would not. */
		if (at > pattern + 1 && text_starts_with(at - 2, "/**") &&
		    strchr("*/", at[1]) == NULL)
			buf_puts(&glob->patterns, "/*");
	}
	buf_putc(&glob->patterns, '\0');
	glob->count++;
}

/* False if a brace is not closed, or there are too many alternatives. */
static bool
expand_braces(struct search_glob *glob, const char *pattern)
{
	const char *open = find_unquoted(pattern, "{");

	if (*open == '\0') {
		add_pattern(glob, pattern);
		return glob->count <= 2 * MAX_ALTERNATIVES;
	}
	const char *close = find_unquoted(open + 1, "}");
	bool is_valid = *close != '\0';

	for (const char *start = open + 1, *end; is_valid && start <= close; start = end + 1) {
		end = find_unquoted(start, ",}");
		char *one = xasprintf("%.*s%.*s%s", (int)(open - pattern), pattern,
		    (int)(end - start), start, close + 1);

		is_valid = expand_braces(glob, one);
		free(one);
	}
	return is_valid;
}

struct search_glob *
search_glob_new(const char *text, struct error *err)
{
	struct search_glob *glob = xcalloc(1, sizeof(*glob));
	const char *rest = text + (glob->is_negated = *text == '!'), *slash = strchr(rest, '/');
	const char *depth = slash == NULL || slash[1] == '\0' ? "**/" : "";

	rest += text_starts_with(rest, "./") ? 2 : *rest == '/';
	char *pattern =
	    xasprintf("%s%.*s", depth, (int)strlen(rest) - text_ends_with(rest, "/"), rest);
	char *below = xasprintf("%s/**", pattern);
	bool is_valid = !glob_has_backward_range(pattern) && expand_braces(glob, pattern) &&
	    expand_braces(glob, below);

	free(below);
	free(pattern);
	if (is_valid)
		return glob;
	search_glob_free(glob);
	error_set(err, ERR_BAD_REQUEST,
	    "\"%s\" is not a valid glob; write one like *.py or src/**/*.{c,h}", text);
	return NULL;
}

void
search_glob_free(struct search_glob *glob)
{
	if (glob != NULL)
		buf_free(&glob->patterns);
	free(glob);
}

bool
search_glob_matches(const struct search_glob *glob, const char *from_root, const char *from_start)
{
	const char *pattern = glob->patterns.data;
	bool matches = false, is_same = text_equal(from_root, from_start);

	for (size_t i = 0; i < glob->count && !matches; i++, pattern += strlen(pattern) + 1)
		matches = glob_matches(pattern, from_start, GLOB_CHARACTERS) ||
		    (!is_same && glob_matches(pattern, from_root, GLOB_CHARACTERS));
	return matches != glob->is_negated;
}
