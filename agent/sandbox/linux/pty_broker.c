#include "agent/sandbox/linux/pty_broker.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/sandbox/linux/seccomp_code.h"
#include "lib/os/descriptor.h"
#include "lib/os/file.h"

#define INDEX_LABEL "\ntty-index:"

/* One command with all that it starts. */
struct listener {
	LIST_ENTRY(listener) link;
	struct event *event;
};

struct pty_broker {
	struct event_base *base;
	int inbox, outbox; /* children send their listeners through these */
	struct event *arrival;
	LIST_HEAD(, listener) listeners;
	struct seccomp_code filter;
};

/* The number of the PTY whose master the requester is asking about, or -1. */
static long
master_index(const struct seccomp_notif *request)
{
	char *path = xasprintf("/proc/%u/fdinfo/%u", request->pid, (unsigned)request->data.args[0]);
	struct buf info = { 0 };
	struct error ignored;

	file_read(path, KIB(4), &info, &ignored);
	const char *line = strstr(buf_text(&info), INDEX_LABEL);
	long index = line == NULL ? -1 : strtol(line + strlen(INDEX_LABEL), NULL, 10);
	buf_free(&info);
	free(path);
	return index;
}

static int
open_peer(const struct seccomp_notif *request)
{
	int flags = (int)request->data.args[2] & (O_ACCMODE | O_NONBLOCK);
	long index = master_index(request);
	char path[64];

	if (index == -1)
		return -1;
	snprintf(path, sizeof(path), "/dev/pts/%ld", index);
	int peer = open(path, flags | O_NOCTTY | O_CLOEXEC);
	/* The number may have gone to another terminal meanwhile. While it is open, it cannot. */
	if (peer != -1 && master_index(request) != index) {
		close(peer);
		return -1;
	}
	return peer;
}

void
pty_broker_answer(int listener, const struct seccomp_notif *request)
{
	struct seccomp_notif_resp response = { .id = request->id, .error = -EIO };
	int peer = open_peer(request);

	if (peer != -1) {
		struct seccomp_notif_addfd addition = { .id = request->id,
			.srcfd = (__u32)peer,
			.newfd_flags = request->data.args[2] & O_CLOEXEC };

		response.val = ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &addition);
		response.error = response.val == -1 ? -errno : 0;
		close(peer);
	}
	ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

static void
listener_free(struct listener *listener)
{
	int fd = event_get_fd(listener->event);

	LIST_REMOVE(listener, link);
	event_free(listener->event);
	close(fd);
	free(listener);
}

static void
on_request(evutil_socket_t fd, short what UNUSED, void *arg)
{
	/* The loop reports a hang-up as input too, and receiving would then block. */
	struct pollfd state = { .fd = fd, .events = POLLIN };
	struct seccomp_notif request = { 0 };

	if (poll(&state, 1, 0) != 1)
		return;
	if (state.revents & POLLHUP)
		listener_free(arg);
	else if ((state.revents & POLLIN) && ioctl(fd, SECCOMP_IOCTL_NOTIF_RECV, &request) == 0)
		pty_broker_answer(fd, &request);
}

static void
on_arrival(evutil_socket_t inbox, short what UNUSED, void *arg)
{
	struct pty_broker *broker = arg;
	int fd = descriptor_receive(inbox);

	if (fd == -1)
		return;
	struct listener *listener = xmalloc(sizeof(*listener));
	listener->event =
	    xcheck(event_new(broker->base, fd, EV_READ | EV_PERSIST, on_request, listener));
	event_add(listener->event, NULL);
	LIST_INSERT_HEAD(&broker->listeners, listener, link);
}

/* It forbids nothing, so it lets other architectures' calls pass. A request is an int. */
static bool
compile_filter(struct seccomp_code *filter)
{
	scmp_filter_ctx context = seccomp_init(SCMP_ACT_ALLOW);
	bool compiled = context != NULL &&
	    seccomp_attr_set(context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW) == 0 &&
	    seccomp_rule_add(context, SCMP_ACT_NOTIFY, SCMP_SYS(ioctl), 1,
		SCMP_A1(SCMP_CMP_MASKED_EQ, UINT32_MAX, TIOCGPTPEER)) == 0 &&
	    seccomp_code_export(filter, context) == 0;

	seccomp_release(context);
	return compiled;
}

struct pty_broker *
pty_broker_new(struct event_base *base)
{
	struct pty_broker *broker = xcalloc(1, sizeof(*broker));
	int ends[2];

	if (!compile_filter(&broker->filter) ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) == -1) {
		free(broker);
		return NULL;
	}
	broker->base = base;
	broker->inbox = ends[0];
	broker->outbox = ends[1];
	broker->arrival =
	    xcheck(event_new(base, broker->inbox, EV_READ | EV_PERSIST, on_arrival, broker));
	event_add(broker->arrival, NULL);
	return broker;
}

void
pty_broker_free(struct pty_broker *broker)
{
	if (broker == NULL)
		return;
	for (struct listener *next, *it = LIST_FIRST(&broker->listeners); it != NULL; it = next) {
		next = LIST_NEXT(it, link);
		listener_free(it);
	}
	event_free(broker->arrival);
	close(broker->inbox);
	close(broker->outbox);
	free(broker);
}

void
pty_broker_join(const struct pty_broker *broker)
{
	int listener = seccomp_code_install(&broker->filter, 0);

	if (listener == -1)
		return;
	descriptor_send(broker->outbox, listener);
	close(listener);
}
