#include "agent/contain/write_watch.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <time.h>

#include "agent/contain/backend.h"

struct write_watch {
	const struct sandbox *sandbox;
	struct timespec made;
	struct supervision *supervision; /* NULL once no process is left */
	bool started, released, was_entered;

	/* The latest of each: the write that stopped a program tends to come last. */
	pthread_mutex_t lock;
	char *note, *note_in_passing;
};

static void
free_if_unused(struct write_watch *watch)
{
	if (watch->supervision != NULL || !watch->released)
		return;
	free(watch->note);
	free(watch->note_in_passing);
	free(watch);
}

static void
on_ended(void *arg)
{
	struct write_watch *watch = arg;

	watch->was_entered = supervision_was_entered(watch->supervision);
	watch->supervision = NULL;
	free_if_unused(watch);
}

struct write_watch *
write_watch_new(struct supervisor *supervisor, const struct sandbox *sandbox)
{
	struct write_watch *watch = xmalloc(sizeof(*watch));

	*watch = (struct write_watch){ .sandbox = sandbox, .lock = PTHREAD_MUTEX_INITIALIZER };
	clock_gettime(CLOCK_REALTIME, &watch->made);
	watch->supervision = supervision_new_watching(supervisor, watch, on_ended);
	if (watch->supervision != NULL)
		return watch;
	free(watch);
	return NULL;
}

void
write_watch_release(struct write_watch *watch)
{
	if (watch == NULL)
		return;
	write_watch_started(watch);
	watch->released = true;
	free_if_unused(watch);
}

int
write_watch_enter(const struct write_watch *watch, struct error *err)
{
	if (supervision_enter_watching(watch->supervision) == -1)
		return error_set(err, ERR_FAILED,
		    "cannot enter the sandbox, so nothing was run: %s", strerror(errno));
	return 0;
}

void
write_watch_started(struct write_watch *watch)
{
	if (watch == NULL || watch->started)
		return;
	watch->started = true;
	if (watch->supervision != NULL)
		supervision_close_entry(watch->supervision);
}

bool
write_watch_is_on(const struct write_watch *watch)
{
	return watch != NULL &&
	    (watch->supervision != NULL ? supervision_was_entered(watch->supervision)
					: watch->was_entered);
}

void
write_watch_see(struct write_watch *watch, const char *path, bool changes_folder)
{
	char *note = sandbox_write_note(watch->sandbox, path, changes_folder, &watch->made);

	if (note == NULL)
		return;
	char **kept = refusals_is_written_in_passing(path) ? &watch->note_in_passing : &watch->note;

	pthread_mutex_lock(&watch->lock);
	free(*kept);
	*kept = note;
	pthread_mutex_unlock(&watch->lock);
}

char *
write_watch_take_note(struct write_watch *watch, bool failed)
{
	if (watch == NULL)
		return NULL;
	pthread_mutex_lock(&watch->lock);
	char *note =
	    xstrdup_or_null(watch->note == NULL && failed ? watch->note_in_passing : watch->note);

	free(watch->note);
	free(watch->note_in_passing);
	watch->note = watch->note_in_passing = NULL;
	pthread_mutex_unlock(&watch->lock);
	return note;
}

char *
write_watch_peek_note(struct write_watch *watch)
{
	if (watch == NULL)
		return NULL;
	pthread_mutex_lock(&watch->lock);
	char *note = xstrdup_or_null(watch->note);
	pthread_mutex_unlock(&watch->lock);
	return note;
}
