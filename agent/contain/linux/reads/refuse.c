#include "agent/contain/linux/reads/refuse.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/text.h"

#define MAX_ARGUMENT_BYTES KIB(16)
#define MAX_SHOWN_BYTES 300

/* Its start, followed by a NUL. Returns the length. */
static size_t
read_about_caller(const struct trap *trap, const char *name, char *out, size_t room)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%u/%s", trap->call.pid, name);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd == -1 ? 0 : read(fd, out, room - 1);

	if (fd != -1)
		close(fd);
	out[length > 0 ? length : 0] = '\0';
	return length > 0 ? (size_t)length : 0;
}

bool
refuse_caller_is(const struct trap *trap, const char *name)
{
	char own[32];

	read_about_caller(trap, "comm", own, sizeof(own));
	own[strcspn(own, "\n")] = '\0';
	return strcmp(own, name) == 0;
}

/* Not as the start of a longer path: a workspace's own files have the home folder in theirs. */
static bool
mentions(const char *word, const char *name)
{
	for (const char *at = word; (at = strstr(at, name)) != NULL; at++)
		if (strchr(" \t\n\"'`);|&<>,", at[strlen(name)]) != NULL)
			return true;
	return false;
}

static const char *
below_home(const struct reach *reach, const char *path)
{
	return path_is_within(path, reach->home) && strcmp(reach->home, "/") != 0
	    ? path + strlen(reach->home)
	    : NULL;
}

bool
refuse_was_asked_for(const struct trap *trap, const struct lookup *lookup)
{
	const char *tail = below_home(trap->confinement->reach, lookup->real);
	char words[MAX_ARGUMENT_BYTES];
	size_t length = read_about_caller(trap, "cmdline", words, sizeof(words));

	if (strcmp(lookup->asked, ".") == 0)
		return true;
	for (const char *word = words + strlen(words) + 1; word < words + length;
	     word += strlen(word) + 1)
		if (mentions(word, lookup->asked) ||
		    (tail != NULL && *tail != '\0' && mentions(word, tail + 1)))
			return true;
	return false;
}

/* Tools look for their settings in hidden files, and list the folders above a project. */
static bool
is_looked_at_in_passing(const struct reach *reach, const char *path)
{
	enum exposure exposure = marks_find(&reach->marks, path)->exposure;
	const char *tail = below_home(reach, path);

	if (exposure == OPENS_SECRET || exposure == OPENS_PROJECT)
		return path_is_within(reach->root, path);
	return tail == NULL || strstr(tail, "/.") != NULL || path_is_within(reach->root, path);
}

void
refuse_note(const struct trap *trap, const struct lookup *lookup, const char *verb, bool asked_for)
{
	const struct reach *reach = trap->confinement->reach;
	enum refusal_kind kind = REFUSAL_CONTAINED;

	if (access(lookup->real, R_OK) == -1)
		return;
	if (!asked_for && is_looked_at_in_passing(reach, lookup->real))
		kind = REFUSAL_IN_PASSING;
	else if (!(plan_access(&reach->sandboxed, lookup->real) & ACCESS_READ))
		kind = REFUSAL_SANDBOXED;
	const char *tail = below_home(reach, lookup->real);
	char *shown = text_escaped(tail != NULL ? tail : lookup->real, MAX_SHOWN_BYTES);

	refusals_add(
	    trap->confinement->refusals, kind, "%s %s%s", verb, tail != NULL ? "~" : "", shown);
	free(shown);
}
