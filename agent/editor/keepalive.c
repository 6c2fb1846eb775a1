#include "agent/editor/keepalive.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/alloc.h"
#include "lib/log.h"
#include "lib/timer.h"

/* However short the grace, whoever started the agent needs time to take hold. */
#define FIRST_HOLD_S 30

struct hold {
	struct event_base *base;
	char *path;
	double grace_s;
	int fd;
	struct event *readable;
	struct timer *grace;
};

static bool
is_held(const struct hold *hold)
{
	char ignored[256];

	return read(hold->fd, ignored, sizeof(ignored)) != 0;
}

static void
close_fifo(struct hold *hold)
{
	if (hold->readable == NULL)
		return;
	event_free(hold->readable);
	close(hold->fd);
}

static void on_readable(evutil_socket_t fd, short what, void *arg);

/* Only a fresh descriptor stops reporting the last hang-up. The FIFO is never without a reader. */
static int
open_fifo(struct hold *hold)
{
	int fd = open(hold->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd == -1)
		return -1;
	close_fifo(hold);
	hold->fd = fd;
	hold->readable = xcheck(event_new(hold->base, fd, EV_READ | EV_PERSIST, on_readable, hold));
	return event_add(hold->readable, NULL);
}

static void
on_readable(evutil_socket_t fd UNUSED, short what UNUSED, void *arg)
{
	struct hold *hold = arg;

	if (is_held(hold))
		return;
	if (open_fifo(hold) == -1)
		event_del(hold->readable);
	timer_start(hold->grace, hold->grace_s);
}

static void
on_grace_passed(void *hold)
{
	if (is_held(hold))
		return;
	log_line("no window holds this agent any more, so it ends");
	kill(getpid(), SIGTERM);
}

struct hold *
hold_new(struct agent *agent, double grace_s, struct error *err)
{
	struct hold *hold = xmalloc(sizeof(*hold));

	*hold = (struct hold){
		.base = agent->base,
		.path = xasprintf("%s/run/hold-%ld", agent->options->state_dir, (long)getpid()),
		.grace_s = grace_s,
		.grace = timer_new(agent->base, on_grace_passed, hold),
	};
	unlink(hold->path);
	if (mkfifo(hold->path, 0600) == -1 || open_fifo(hold) == -1) {
		error_set(err, ERR_FAILED,
		    "%s: cannot make this FIFO: %s; choose another --state-dir", hold->path,
		    strerror(errno));
		hold_free(hold);
		return NULL;
	}
	timer_start(hold->grace, fmax(grace_s, FIRST_HOLD_S));
	return hold;
}

void
hold_free(struct hold *hold)
{
	if (hold == NULL)
		return;
	unlink(hold->path);
	close_fifo(hold);
	timer_free(hold->grace);
	free(hold->path);
	free(hold);
}
