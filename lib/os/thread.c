#include "lib/os/thread.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

struct thread {
	pthread_t id;
	int pipe[2]; /* a byte in it says that the work has ended */
	struct event *ended;
	void (*work)(void *arg), (*done)(void *arg);
	void *arg;
};

static void *
run(void *arg)
{
	struct thread *thread = arg;

	thread->work(thread->arg);
	xcheck(write(thread->pipe[1], "", 1) == 1 ? thread : NULL);
	return NULL;
}

static void
thread_free(struct thread *thread)
{
	event_free(thread->ended);
	close(thread->pipe[0]);
	close(thread->pipe[1]);
	free(thread);
}

void
thread_finish(struct thread *thread)
{
	void (*done)(void *) = thread->done, *arg = thread->arg;

	pthread_join(thread->id, NULL);
	thread_free(thread);
	done(arg);
}

static void
on_ended(evutil_socket_t fd UNUSED, short what UNUSED, void *arg)
{
	thread_finish(arg);
}

struct thread *
thread_start(struct event_base *base, void (*work)(void *arg), void (*done)(void *arg), void *arg,
    struct error *err)
{
	struct thread *thread = xmalloc(sizeof(*thread));
	sigset_t all, before;

	*thread = (struct thread){ .work = work, .done = done, .arg = arg };
	if (pipe2(thread->pipe, O_CLOEXEC) == -1) {
		error_set(err, ERR_BUSY, "cannot start a thread: %s", strerror(errno));
		free(thread);
		return NULL;
	}
	thread->ended = xcheck(event_new(base, thread->pipe[0], EV_READ, on_ended, thread));
	event_add(thread->ended, NULL);
	/* Signals stay with the loop. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	int failure = pthread_create(&thread->id, NULL, run, thread);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (failure == 0)
		return thread;
	error_set(err, ERR_BUSY, "cannot start a thread: %s", strerror(failure));
	thread_free(thread);
	return NULL;
}
