#include "cli/hook/last_run.h"

#include <string.h>
#include <unistd.h>

#include "cli/hook/notes.h"
#include "lib/os/file.h"
#include "lib/text.h"

#define PROBLEM_MAX_BYTES KIB(4)
#define SESSION_KEPT_S (30 * 86400)

static const char unwrapped_problem[] =
    "a command ran outside the sandbox, because another hook's rewrite replaced signalbox's; remove that hook from the client's settings, and start a new session";

/* Returns when it was written, or 0. */
static int64_t
read_note(const char *state_dir, const char *client, const char *kind, struct buf *text)
{
	char *path = notes_path(state_dir, "%s.%s", client, kind);
	struct error ignored;
	struct stat status;
	bool found = stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
	    (text == NULL || file_read(path, PROBLEM_MAX_BYTES, text, &ignored) == 0);

	free(path);
	return found ? (int64_t)status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1000000 : 0;
}

/* With NULL it is removed. */
static void
write_note_take(char *path, const char *text)
{
	int fd = text != NULL ? notes_open(path) : -1;

	if (text == NULL)
		unlink(path);
	if (fd != -1) {
		notes_write(fd, text, utf8_cut(text, strlen(text), PROBLEM_MAX_BYTES));
		close(fd);
	}
	free(path);
}

void
last_run_read(const char *state_dir, const char *client, struct last_run *run)
{
	struct buf text = { 0 };

	*run = (struct last_run){ .fired_ms = read_note(state_dir, client, "fired", NULL),
		.problem_ms = read_note(state_dir, client, "problem", &text) };
	if (run->problem_ms != 0 && text.length > 0)
		run->problem = buf_take(&text);
	else if ((run->problem_ms = read_note(state_dir, client, "unwrapped", NULL)) != 0)
		run->problem = xstrdup(unwrapped_problem);
	buf_free(&text);
}

void
last_run_clear(struct last_run *run)
{
	free(run->problem);
	*run = (struct last_run){ 0 };
}

void
last_run_note_fired(const char *state_dir, const char *client)
{
	write_note_take(notes_path(state_dir, "%s.fired", client), "");
}

void
last_run_note_problem(const char *state_dir, const char *client, const char *problem)
{
	write_note_take(notes_path(state_dir, "%s.problem", client), problem);
}

static char *
session_path(const char *state_dir, const char *client, const char *session)
{
	return notes_path(state_dir, "unwrapped/%s-%s", client, session);
}

void
last_run_note_unwrapped(const char *state_dir, const char *client, const char *session)
{
	notes_prune(state_dir, "unwrapped", SESSION_KEPT_S);
	write_note_take(session_path(state_dir, client, session), "");
	write_note_take(notes_path(state_dir, "%s.unwrapped", client), "");
}

void
last_run_note_wrapped(const char *state_dir, const char *client)
{
	write_note_take(notes_path(state_dir, "%s.unwrapped", client), NULL);
}

bool
last_run_is_unwrapped(const char *state_dir, const char *client, const char *session)
{
	char *path = session_path(state_dir, client, session);
	bool found = access(path, F_OK) == 0;

	free(path);
	return found;
}
