/* Paths as a client reads them. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "cli/hook/clients/map.h"
#include "lib/os/path.h"
#include "lib/text.h"

char *
path_tidy(const char *absolute)
{
	struct buf out = { 0 };

	for (const char *at = absolute; *(at += strspn(at, "/")) != '\0';) {
		size_t length = strcspn(at, "/");

		if (length == 2 && at[0] == '.' && at[1] == '.') {
			if (out.length > 0)
				buf_truncate(&out, (size_t)(strrchr(out.data, '/') - out.data));
		} else if (length != 1 || at[0] != '.') {
			buf_putc(&out, '/');
			buf_append(&out, at, length);
		}
		at += length;
	}
	if (out.length == 0)
		buf_putc(&out, '/');
	return buf_take(&out);
}

char *
path_decode(const char *text)
{
	struct buf out = { 0 };

	for (const char *at = text; *at != '\0'; at++) {
		if (at[0] == '%' && isxdigit((unsigned char)at[1]) &&
		    isxdigit((unsigned char)at[2]) && !text_starts_with(at, "%00")) {
			buf_putc(&out, (char)strtol((char[]){ at[1], at[2], '\0' }, NULL, 16));
			at += 2;
		} else {
			buf_putc(&out, *at);
		}
	}
	return buf_take(&out);
}

void
paths_add_take(json_t *paths, char *path)
{
	json_t *known;
	size_t i;

	json_array_foreach(paths, i, known)
		if (text_equal(json_string_value(known), path))
			break;
	if (i == json_array_size(paths))
		json_array_append_new(paths, json_text(path));
	free(path);
}

static char *
uri_path(const char *uri)
{
	const char *start = uri + strlen("file:");

	if (text_starts_with(start, "//"))
		start += 2 + strcspn(start + 2, "/");

	char *encoded = xstrndup(start, strcspn(start, "?#")), *path = path_decode(encoded);
	free(encoded);
	return path;
}

static char *
absolute_path(const struct tool_use *use, const char *given)
{
	unsigned habits = use->event->client->path_habits;
	char *text = habits & PATH_TRIMS ? text_trimmed(given) : xstrdup(given), *path;

	if (habits & PATH_TAKES_URI && strncasecmp(text, "file:", strlen("file:")) == 0) {
		path = uri_path(text);
		free(text);
		text = path;
	}
	if (habits & PATH_EXPANDS_HOME && (text_equal(text, "~") || text_starts_with(text, "~/")))
		path = xasprintf("%s%s", path_home(), text + 1);
	else
		path = text[0] == '/' ? xstrdup(text) : path_join(use->cwd, text);
	free(text);
	return path;
}

json_t *
use_paths(const struct tool_use *use, const char *path)
{
	json_t *paths = json_array();
	char *whole = absolute_path(use, path), *tidy = path_tidy(whole);

	/* After a link, ".." leads elsewhere for the kernel than for a client that tidies first. */
	paths_add_take(paths, xstrdup(tidy));
	if (strstr(whole, "/..") != NULL) {
		char *walked = path_resolve(whole), *tidied = path_resolve(tidy);

		if (!text_equal(walked, tidied))
			paths_add_take(paths, xstrdup(whole));
		free(walked);
		free(tidied);
	}
	if (use->event->client->guess_paths != NULL)
		use->event->client->guess_paths(use, path, paths);
	free(whole);
	free(tidy);
	return paths;
}
