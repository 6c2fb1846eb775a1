#include "agent/chat/calls/named_files.h"

#include <glob.h>
#include <string.h>

#include "lib/os/path.h"
#include "lib/shell_words.h"
#include "lib/text.h"

#define MAX_WORDS 64
#define MAX_FILES 64

char *
named_file_resolve(const struct agent *agent, const char *folder, const char *name)
{
	char *absolute = path_absolute(name, folder, agent->home), *real = realpath(absolute, NULL);

	free(absolute);
	if (real != NULL && path_is_within(real, agent->root))
		return real;
	free(real);
	return NULL;
}

static void
add_file(const struct agent *agent, const char *folder, const char *name, json_t *paths)
{
	char *real =
	    json_object_size(paths) < MAX_FILES ? named_file_resolve(agent, folder, name) : NULL;

	if (real != NULL)
		json_object_set_new(paths, real, json_true());
	free(real);
}

/* A pattern counts only in the last part of a path, so that one folder is listed at most. */
static void
add_word(const struct agent *agent, const char *folder, const char *word, json_t *paths)
{
	const char *wildcard = strpbrk(word, "*?");
	glob_t found;

	add_file(agent, folder, word, paths);
	if (wildcard == NULL || strchr(wildcard, '/') != NULL)
		return;

	char *pattern = path_absolute(word, folder, agent->home);
	if (glob(pattern, 0, NULL, &found) == 0)
		for (size_t i = 0; i < found.gl_pathc && i < MAX_FILES; i++)
			add_file(agent, folder, found.gl_pathv[i], paths);
	globfree(&found);
	free(pattern);
}

json_t *
named_files_find(const struct agent *agent, const char *folder, const char *line)
{
	char *current = path_absolute(folder != NULL ? folder : ".", agent->root, agent->home);
	char *spaced = xstrdup(line);
	json_t *paths = json_object();
	struct error ignored;

	for (char *at = spaced; (at = strpbrk(at, ";&|<>")) != NULL;)
		*at = ' ';

	char **words = shell_words_split(spaced, &ignored);
	for (size_t i = 0; words != NULL && words[i] != NULL && i < MAX_WORDS; i++) {
		if (i > 0 && text_equal(words[i - 1], "cd")) {
			char *next = path_absolute(words[i], current, agent->home);

			free(current);
			current = next;
		} else {
			add_word(agent, current, words[i], paths);
		}
	}
	if (words != NULL)
		shell_words_free(words);
	free(spaced);
	free(current);
	return paths;
}
