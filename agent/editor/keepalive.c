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
#include "lib/loop.h"
#include "protocol/state_dir.h"

/* However short the grace, whoever started the agent needs time to take hold. */
#define FIRST_HOLD_S 30

struct keepalive {
	struct event_base *base;
	char *path;
	double grace_s;
	int fd;
	struct event *readable;
	struct timer *grace;
};

static bool
is_held(const struct keepalive *keepalive)
{
	char ignored[256];

	return read(keepalive->fd, ignored, sizeof(ignored)) != 0;
}

static void
close_fifo(struct keepalive *keepalive)
{
	if (keepalive->readable == NULL)
		return;
	event_free(keepalive->readable);
	close(keepalive->fd);
}

static void on_readable(evutil_socket_t fd, short what, void *arg);

/* Only a fresh descriptor stops reporting the last hang-up. The FIFO is never without a reader. */
static int
open_fifo(struct keepalive *keepalive)
{
	int fd = open(keepalive->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd == -1)
		return -1;
	close_fifo(keepalive);
	keepalive->fd = fd;
	keepalive->readable =
	    xcheck(event_new(keepalive->base, fd, EV_READ | EV_PERSIST, on_readable, keepalive));
	return event_add(keepalive->readable, NULL);
}

static void
on_readable(evutil_socket_t fd UNUSED, short what UNUSED, void *arg)
{
	struct keepalive *keepalive = arg;

	if (is_held(keepalive))
		return;
	if (open_fifo(keepalive) == -1)
		event_del(keepalive->readable);
	timer_start(keepalive->grace, keepalive->grace_s);
}

static void
on_grace_passed(void *keepalive)
{
	if (is_held(keepalive))
		return;
	log_line("no window holds this agent any more, so it ends");
	kill(getpid(), SIGTERM);
}

struct keepalive *
keepalive_new(struct agent *agent, double grace_s, struct error *err)
{
	struct keepalive *keepalive = xmalloc(sizeof(*keepalive));

	*keepalive = (struct keepalive){
		.base = agent->base,
		.path = xasprintf(
		    "%s/" STATE_HOLD_PREFIX "%ld", agent->options->state_dir, (long)getpid()),
		.grace_s = grace_s,
		.grace = timer_new(agent->base, on_grace_passed, keepalive),
	};
	unlink(keepalive->path);
	if (mkfifo(keepalive->path, 0600) == -1 || open_fifo(keepalive) == -1) {
		error_set(err, ERR_FAILED,
		    "%s: cannot make this FIFO: %s; choose another --state-dir", keepalive->path,
		    strerror(errno));
		keepalive_free(keepalive);
		return NULL;
	}
	timer_start(keepalive->grace, fmax(grace_s, FIRST_HOLD_S));
	return keepalive;
}

void
keepalive_free(struct keepalive *keepalive)
{
	if (keepalive == NULL)
		return;
	unlink(keepalive->path);
	close_fifo(keepalive);
	timer_free(keepalive->grace);
	free(keepalive->path);
	free(keepalive);
}
