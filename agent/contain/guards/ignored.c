#include "agent/contain/guards/ignored.h"

#include <fcntl.h>
#include <string.h>

#include "agent/contain/guards/entries.h"
#include "lib/glob.h"
#include "lib/os/path.h"
#include "lib/text.h"

#define IGNORE_FILE_MAX_BYTES KIB(32)
#define PATTERN_MAX_BYTES 200
#define MAX_DEPTH 8

/* `folder` is relative to the file's own. The last line that matches decides. */
static void
apply_lines(const struct buf *file, const char *folder, bool *ignored)
{
	const char *slash = strrchr(folder, '/'), *name = slash == NULL ? folder : slash + 1;
	char *lines = xstrdup(buf_text(file)), *rest = NULL;

	for (char *line = strtok_r(lines, "\n", &rest); line != NULL;
	     line = strtok_r(NULL, "\n", &rest)) {
		bool negated = line[0] == '!';
		char *pattern = line + negated;
		size_t length = text_trim_end(pattern, strlen(pattern));

		if (line[0] == '#' || length == 0 || length > PATTERN_MAX_BYTES)
			continue;
		pattern[length - (pattern[length - 1] == '/')] = '\0';
		if (glob_matches(pattern + (pattern[0] == '/'),
			strchr(pattern, '/') == NULL ? name : folder, GLOB_BYTES))
			*ignored = !negated;
	}
	free(lines);
}

bool
lies_in_ignored_folder(const char *root, const char *path)
{
	struct buf files[MAX_DEPTH] = { 0 };
	size_t starts[MAX_DEPTH], depth = 0;
	bool ignored = false;

	if (!path_is_within(path, root) || path[strlen(root)] != '/')
		return false;
	for (const char *at = path + strlen(root), *end;
	     !ignored && depth < MAX_DEPTH && (end = strchr(at + 1, '/')) != NULL; at = end) {
		char *file = xasprintf("%.*s/.gitignore", (int)(at - path), path);
		char *folder = xstrndup(path, (size_t)(end - path));

		entry_read(AT_FDCWD, file, IGNORE_FILE_MAX_BYTES, &files[depth]);
		starts[depth++] = (size_t)(at + 1 - path);
		for (size_t i = 0; i < depth; i++)
			apply_lines(&files[i], folder + starts[i], &ignored);
		free(folder);
		free(file);
	}
	for (size_t i = 0; i < depth; i++)
		buf_free(&files[i]);
	return ignored;
}
