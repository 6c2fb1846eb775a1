/*
 * Containment on Linux. Landlock is the floor. Above it, a seccomp filter stops the calls that
 * Landlock cannot judge, and a thread of the agent for each command makes them in its place.
 * For a command that is only sandboxed, another filter lets such a thread watch its writes.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "agent/contain/linux/filter.h"
#include "agent/contain/linux/other_processes.h"
#include "agent/contain/linux/process_calls.h"
#include "agent/contain/linux/reads/reads.h"
#include "agent/contain/linux/reads/ruleset.h"
#include "agent/contain/linux/sockets/sockets.h"
#include "agent/contain/linux/threads.h"
#include "agent/contain/linux/watched_calls.h"
#include "agent/contain/linux/writes/writes.h"
#include "lib/os/descriptor.h"
#include "lib/os/mailbox.h"

/* Since Linux 6.6: the supervisor runs on the caller's own processor, which is much quicker. */
#define IOCTL_SET_FLAGS SECCOMP_IOW(4, __u64)
#define FLAG_SYNC_WAKE_UP 1UL

#define MAX_DEFERRED 64

static const struct trap_family *const families[] = { &process_calls, &socket_calls, &write_calls,
	&read_calls, &other_process_calls, NULL };
#define FAMILY_COUNT (COUNT_OF(families) - 1)

static const struct trap_family *const watched_families[] = { &watched_calls, NULL };

struct supervisor {
	struct filter *filter, *watch_filter;
	/* Without CAP_SYS_PTRACE, a thread can read only processes that have no more capabilities.
	 */
	struct threads *threads, *watch_threads;
	struct mailbox *mailbox;
	int stop; /* readable once the supervisor is being freed */
	void *shared[FAMILY_COUNT];
	size_t started; /* how many families */
};

struct supervision {
	struct supervisor *supervisor;
	const struct trap_family *const *families;
	const struct confinement *confinement;
	void *states[FAMILY_COUNT];
	int entry[2]; /* the child sends its listener through these */
	int listener;
	uint32_t last_caller;
	atomic_bool was_entered, ids_vary;
	atomic_int users; /* the open entry, its thread, and each deferred trap */
	void (*ended)(void *arg);
	void *arg;
};

struct deferred {
	struct trap trap;
	void (*handle)(const struct trap *trap, void *arg);
	void *arg;
};

static void
supervision_close(struct supervision *supervision)
{
	for (size_t i = 0; supervision->families[i] != NULL; i++)
		if (supervision->families[i]->close != NULL)
			supervision->families[i]->close(supervision->states[i]);
	if (supervision->listener != -1)
		close(supervision->listener);
}

static void
on_unused(void *arg)
{
	struct supervision *supervision = arg;

	supervision_close(supervision);
	supervision->ended(supervision->arg);
	free(supervision);
}

static void
let_go(struct supervision *supervision)
{
	struct mailbox *mailbox = supervision->supervisor->mailbox;

	if (atomic_fetch_sub(&supervision->users, 1) == 1)
		mailbox_post(mailbox, on_unused, supervision);
}

static void
run_deferred(void *arg)
{
	struct deferred *deferred = arg;

	threads_interrupt_me(true);
	deferred->handle(&deferred->trap, deferred->arg);
	threads_interrupt_me(false);
	trap_restore_ids();
	let_go(deferred->trap.supervision);
	free(deferred);
}

static bool
defer(const struct trap *trap, void (*handle)(const struct trap *, void *), void *arg)
{
	struct supervision *supervision = trap->supervision;
	struct deferred *deferred = xmalloc(sizeof(*deferred));

	/* A new thread would keep the caller's. */
	trap_restore_ids();
	*deferred = (struct deferred){ *trap, handle, arg };
	deferred->trap.is_deferred = true;
	if (atomic_fetch_add(&supervision->users, 1) <= MAX_DEFERRED &&
	    threads_run(supervision->supervisor->threads, run_deferred, deferred))
		return true;
	atomic_fetch_sub(&supervision->users, 1);
	free(deferred);
	return false;
}

static void
dispatch(const struct supervision *supervision, struct trap *trap)
{
	for (size_t i = 0; supervision->families[i] != NULL; i++) {
		const struct trap_rule *rule =
		    filter_match(supervision->families[i], &trap->call.data);

		if (rule != NULL) {
			trap->state = supervision->states[i];
			rule->handle(trap);
			trap_restore_ids();
			return;
		}
	}
	trap_fail(trap, ENOSYS);
}

static void
serve_one(struct supervision *supervision)
{
	struct trap trap = { .listener = supervision->listener,
		.confinement = supervision->confinement,
		.ids_vary = &supervision->ids_vary,
		.defer = defer,
		.supervision = supervision };

	if (ioctl(trap.listener, SECCOMP_IOCTL_NOTIF_RECV, &trap.call) == -1)
		return;
	/* Woken on this processor too, the jobs of a parallel build would all end up sharing it. */
	bool is_another = trap.call.pid != supervision->last_caller;

	supervision->last_caller = trap.call.pid;
	if (is_another)
		ioctl(trap.listener, IOCTL_SET_FLAGS, 0UL);
	dispatch(supervision, &trap);
	if (is_another)
		ioctl(trap.listener, IOCTL_SET_FLAGS, FLAG_SYNC_WAKE_UP);
}

/* Whether `fd` has input, and the supervisor goes on. */
static bool
await_input(const struct supervisor *supervisor, int fd)
{
	struct pollfd watched[] = { { .fd = fd, .events = POLLIN },
		{ .fd = supervisor->stop, .events = POLLIN } };

	trap_allow_forks();
	while (poll(watched, COUNT_OF(watched), -1) == -1 || watched[0].revents == POLLERR)
		continue;
	trap_hold_forks();
	return (watched[0].revents & POLLIN) && watched[1].revents == 0;
}

static void
serve(void *arg)
{
	struct supervision *supervision = arg;
	const struct supervisor *supervisor = supervision->supervisor;

	if (await_input(supervisor, supervision->entry[0]))
		supervision->listener = descriptor_receive(supervision->entry[0]);
	close(supervision->entry[0]);
	if (supervision->listener != -1) {
		atomic_store(&supervision->was_entered, true);
		ioctl(supervision->listener, IOCTL_SET_FLAGS, FLAG_SYNC_WAKE_UP);
		while (await_input(supervisor, supervision->listener))
			serve_one(supervision);
		/* What is deferred now finds that its caller no longer waits. */
		dup3(supervisor->stop, supervision->listener, O_CLOEXEC);
	}
	let_go(supervision);
}

/* NULL with errno set. */
static struct supervision *
supervision_open(struct supervisor *supervisor, const struct trap_family *const *served,
    void (*ended)(void *arg), void *arg)
{
	int entry[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, entry) == -1)
		return NULL;
	struct supervision *supervision = xmalloc(sizeof(*supervision));
	*supervision = (struct supervision){ .supervisor = supervisor,
		.families = served,
		.entry = { entry[0], entry[1] },
		.listener = -1,
		.users = 2,
		.ended = ended,
		.arg = arg };
	return supervision;
}

static bool
serve_or_free(struct supervision *supervision, struct threads *threads)
{
	if (threads_run(threads, serve, supervision))
		return true;
	close(supervision->entry[0]);
	close(supervision->entry[1]);
	supervision_close(supervision);
	free(supervision);
	return false;
}

struct supervision *
supervision_new(struct supervisor *supervisor, const struct confinement *confinement,
    void (*ended)(void *arg), void *arg, struct error *err)
{
	struct supervision *supervision = supervision_open(supervisor, families, ended, arg);

	if (supervision == NULL) {
		error_set(err, ERR_BUSY, "the command cannot be contained, so it did not run: %s",
		    strerror(errno));
		return NULL;
	}
	supervision->confinement = confinement;
	for (size_t i = 0; i < FAMILY_COUNT; i++)
		if (families[i]->open != NULL)
			supervision->states[i] =
			    families[i]->open(supervisor->shared[i], confinement);
	if (serve_or_free(supervision, supervisor->threads))
		return supervision;
	error_set(err, ERR_BUSY,
	    "too many contained commands are still running (the limit is %d, or the system's on threads); end those in the background",
	    THREADS_MAX);
	return NULL;
}

struct supervision *
supervision_new_watching(
    struct supervisor *supervisor, struct write_watch *watch, void (*ended)(void *arg))
{
	struct supervision *supervision =
	    supervision_open(supervisor, watched_families, ended, watch);

	if (supervision == NULL)
		return NULL;
	supervision->states[0] = watch;
	return serve_or_free(supervision, supervisor->watch_threads) ? supervision : NULL;
}

static int
hand_over(const struct supervision *supervision, int listener)
{
	/* If the agent died, this end would keep the listener alive, and a stopped call waiting. */
	close(supervision->entry[0]);
	return descriptor_send(supervision->entry[1], listener) == -1 ? -1 : close(listener);
}

int
supervision_enter(const struct supervision *supervision)
{
	if (ruleset_enforce(supervision->confinement->reach) == -1 ||
	    process_drop_capabilities(false) == -1)
		return -1;
	int listener = filter_install(supervision->supervisor->filter);

	return listener == -1 ? -1 : hand_over(supervision, listener);
}

int
supervision_enter_watching(const struct supervision *supervision)
{
	int listener = filter_install(supervision->supervisor->watch_filter);

	return listener == -1 ? 0 : hand_over(supervision, listener);
}

bool
supervision_was_entered(const struct supervision *supervision)
{
	return atomic_load(&supervision->was_entered);
}

const char *
supervision_explain_failure(int error)
{
	switch (error) {
	case EBUSY:
		return "another program already supervises the agent's system calls, as WSL does with mirrored networking and signalbox with its own commands";
	case EINVAL:
	case ENOSYS:
		return "it needs Linux 5.19 or later, with seccomp";
	case EACCES:
	case EPERM:
		return "the agent may not read its commands' memory, as when kernel.yama.ptrace_scope is 2 or 3";
	default:
		return strerror(error);
	}
}

void
supervision_close_entry(struct supervision *supervision)
{
	close(supervision->entry[1]);
	let_go(supervision);
}

static int
start(struct supervisor *supervisor, struct network *network, struct error *err)
{
	if (supervisor->stop == -1 || supervisor->mailbox == NULL)
		return error_set(err, ERR_FAILED, "the agent has too many open files");
	supervisor->filter = filter_new(families, true, err);
	supervisor->watch_filter = filter_new(watched_families, false, err);
	if (supervisor->filter == NULL || supervisor->watch_filter == NULL)
		return -1;
	for (size_t i = 0; i < FAMILY_COUNT; i++, supervisor->started++)
		if (families[i]->start != NULL &&
		    families[i]->start(network, &supervisor->shared[i], err) == -1)
			return -1;
	return 0;
}

struct supervisor *
supervisor_new(struct event_base *base, struct network *network, struct error *err)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct supervisor *supervisor = xmalloc(sizeof(*supervisor));

	pthread_once(&once, trap_watch_forks);
	*supervisor = (struct supervisor){ .threads = threads_new(true),
		.watch_threads = threads_new(false),
		.mailbox = mailbox_new(base),
		.stop = eventfd(0, EFD_CLOEXEC) };
	if (start(supervisor, network, err) == 0)
		return supervisor;
	supervisor_free(supervisor);
	return NULL;
}

void
supervisor_free(struct supervisor *supervisor)
{
	if (supervisor == NULL)
		return;
	eventfd_write(supervisor->stop, 1);
	threads_free(supervisor->threads);
	threads_free(supervisor->watch_threads);
	mailbox_free(supervisor->mailbox);
	for (size_t i = 0; i < supervisor->started; i++)
		if (families[i]->stop != NULL)
			families[i]->stop(supervisor->shared[i]);
	filter_free(supervisor->filter);
	filter_free(supervisor->watch_filter);
	close(supervisor->stop);
	free(supervisor);
}
