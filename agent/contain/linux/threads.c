#include "agent/contain/linux/threads.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/queue.h>
#include <time.h>
#include <unistd.h>

#include "agent/contain/linux/process_calls.h"

#define STACK_BYTES MIB(1)
#define MAX_IDLE 8
#define INTERRUPT_SIGNAL SIGURG
#define INTERRUPT_EVERY_NS (200 * 1000000L)

struct thread {
	SLIST_ENTRY(thread) link;
	struct threads *threads;
	pthread_t id;
	sem_t wakeup, *started;
	void (*work)(void *arg); /* NULL: end */
	void *arg;
};

struct threads {
	pthread_mutex_t lock;
	pthread_cond_t one_idle;
	SLIST_HEAD(, thread) idle;
	size_t count, idle_count;
	bool contains;
};

static void
await(sem_t *semaphore)
{
	while (sem_wait(semaphore) == -1)
		continue;
}

/* With the lock. NULL if there is none. */
static struct thread *
take_idle(struct threads *threads)
{
	struct thread *thread = SLIST_FIRST(&threads->idle);

	if (thread != NULL) {
		SLIST_REMOVE_HEAD(&threads->idle, link);
		threads->idle_count--;
	}
	return thread;
}

/* With the lock, of which an idle thread has no more need. */
static void
end_one_idle(struct threads *threads)
{
	struct thread *thread = take_idle(threads);

	thread->work = NULL;
	sem_post(&thread->wakeup);
	pthread_join(thread->id, NULL);
	free(thread);
	threads->count--;
}

static void *
serve(void *arg)
{
	struct thread *thread = arg;
	struct threads *threads = thread->threads;

	if (threads->contains && process_drop_capabilities(true) == -1)
		abort();
	sem_post(thread->started);
	while (thread->work != NULL) {
		trap_hold_forks();
		thread->work(thread->arg);
		pthread_mutex_lock(&threads->lock);
		/* While forks are held, as a thread's end takes locks like its start. */
		if (threads->idle_count == MAX_IDLE)
			end_one_idle(threads);
		trap_allow_forks();
		SLIST_INSERT_HEAD(&threads->idle, thread, link);
		threads->idle_count++;
		pthread_cond_signal(&threads->one_idle);
		pthread_mutex_unlock(&threads->lock);
		await(&thread->wakeup);
	}
	return NULL;
}

/* It waits for the start, which takes locks that a forked child must not find taken. */
static bool
start_thread(struct threads *threads, void (*work)(void *arg), void *arg)
{
	struct thread *thread = xmalloc(sizeof(*thread));
	pthread_attr_t attributes;
	sigset_t all;
	sem_t started;

	*thread =
	    (struct thread){ .threads = threads, .started = &started, .work = work, .arg = arg };
	sem_init(&started, 0, 0);
	sem_init(&thread->wakeup, 0, 0);
	sigfillset(&all);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	pthread_attr_setsigmask_np(&attributes, &all);
	bool runs = pthread_create(&thread->id, &attributes, serve, thread) == 0;
	pthread_attr_destroy(&attributes);
	if (!runs) {
		free(thread);
		return false;
	}
	await(&started);
	thread->started = NULL;
	threads->count++;
	return true;
}

bool
threads_run(struct threads *threads, void (*work)(void *arg), void *arg)
{
	bool runs = true;

	pthread_mutex_lock(&threads->lock);
	struct thread *thread = take_idle(threads);
	if (thread != NULL) {
		thread->work = work;
		thread->arg = arg;
		sem_post(&thread->wakeup);
	} else {
		runs = threads->count < THREADS_MAX && start_thread(threads, work, arg);
	}
	pthread_mutex_unlock(&threads->lock);
	return runs;
}

static void
on_interrupt(int number UNUSED)
{
}

void
threads_interrupt_me(bool wanted)
{
	static const struct itimerspec often = { { .tv_nsec = INTERRUPT_EVERY_NS },
		{ .tv_nsec = INTERRUPT_EVERY_NS } };
	static _Thread_local timer_t timer;
	static _Thread_local bool has_timer;
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
		.sigev_signo = INTERRUPT_SIGNAL,
		._sigev_un._tid = gettid() };
	sigset_t interrupt;

	sigemptyset(&interrupt);
	sigaddset(&interrupt, INTERRUPT_SIGNAL);
	pthread_sigmask(wanted ? SIG_UNBLOCK : SIG_BLOCK, &interrupt, NULL);
	if (has_timer)
		timer_delete(timer);
	has_timer = wanted && timer_create(CLOCK_MONOTONIC, &event, &timer) == 0;
	if (has_timer)
		timer_settime(timer, 0, &often, NULL);
}

struct threads *
threads_new(bool contains)
{
	struct threads *threads = xmalloc(sizeof(*threads));

	*threads = (struct threads){ .lock = PTHREAD_MUTEX_INITIALIZER,
		.one_idle = PTHREAD_COND_INITIALIZER,
		.contains = contains };
	sigaction(INTERRUPT_SIGNAL, &(struct sigaction){ .sa_handler = on_interrupt }, NULL);
	return threads;
}

void
threads_free(struct threads *threads)
{
	pthread_mutex_lock(&threads->lock);
	while (threads->idle_count < threads->count)
		pthread_cond_wait(&threads->one_idle, &threads->lock);
	while (threads->count > 0)
		end_one_idle(threads);
	pthread_mutex_unlock(&threads->lock);
	free(threads);
}
