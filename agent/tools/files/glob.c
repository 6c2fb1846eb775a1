#include "agent/tools/files/glob.h"

#include <ctype.h>
#include <string.h>

#include "lib/regex.h"
#include "lib/text.h"

struct path_glob {
	struct regex *regex;
	bool is_negated;
};

static void
append_literal(struct buf *regex, char byte)
{
	if (ispunct((unsigned char)byte))
		buf_putc(regex, '\\');
	buf_putc(regex, byte);
}

/* Each returns the last byte of the glob that it used. */
static const char *
append_class(struct buf *regex, const char *at)
{
	bool is_negated = at[1] == '!' || at[1] == '^';
	const char *first = at + 1 + is_negated,
		   *end = *first != '\0' ? strchr(first + 1, ']') : NULL;

	if (end == NULL) {
		append_literal(regex, '[');
		return at;
	}
	buf_puts(regex, is_negated ? "[^/" : "[");
	for (at = first; at < end; at++) {
		if (*at == '-' && at > first)
			buf_putc(regex, '-');
		else
			append_literal(regex, *at);
	}
	buf_putc(regex, ']');
	return end;
}

static const char *
append_stars(struct buf *regex, const char *at)
{
	size_t count = strspn(at, "*");

	if (count > 1 && at[count] == '/') {
		buf_puts(regex, "(?:.*/)?");
		return at + count;
	}
	buf_puts(regex, count > 1 ? ".*" : "[^/]*");
	return at + count - 1;
}

static char *
to_regex(const char *glob)
{
	const char *slash = strchr(glob, '/');
	struct buf regex = { 0 };
	int braces = 0;

	buf_puts(&regex, slash == NULL || slash[1] == '\0' ? "(?:^|/)" : "^");
	glob += text_starts_with(glob, "./") ? 2 : *glob == '/';
	for (const char *at = glob; *at != '\0' && !text_equal(at, "/"); at++) {
		if (*at == '*') {
			at = append_stars(&regex, at);
		} else if (*at == '[') {
			at = append_class(&regex, at);
		} else if (*at == '?') {
			buf_puts(&regex, "[^/]");
		} else if (*at == '{' || (braces > 0 && (*at == ',' || *at == '}'))) {
			buf_puts(&regex, *at == '{' ? "(?:" : *at == ',' ? "|" : ")");
			braces += (*at == '{') - (*at == '}');
		} else {
			at += *at == '\\' && at[1] != '\0';
			append_literal(&regex, *at);
		}
	}
	buf_puts(&regex, "(?:/|$)");
	return buf_take(&regex);
}

struct path_glob *
path_glob_new(const char *glob, struct error *err)
{
	char *pattern = to_regex(glob + (*glob == '!'));
	struct regex *regex = regex_compile(pattern, 0, err);

	free(pattern);
	if (regex == NULL) {
		error_set(err, ERR_BAD_REQUEST,
		    "\"%s\" is not a valid glob; write one like *.py or src/**/*.{c,h}", glob);
		return NULL;
	}
	struct path_glob *compiled = xmalloc(sizeof(*compiled));
	*compiled = (struct path_glob){ regex, *glob == '!' };
	return compiled;
}

void
path_glob_free(struct path_glob *glob)
{
	if (glob != NULL)
		regex_free(glob->regex);
	free(glob);
}

bool
path_glob_matches(const struct path_glob *glob, const char *from_root, const char *from_start)
{
	bool matches = regex_search(glob->regex, from_start, strlen(from_start)) == REGEX_MATCH ||
	    regex_search(glob->regex, from_root, strlen(from_root)) == REGEX_MATCH;

	return matches != glob->is_negated;
}
