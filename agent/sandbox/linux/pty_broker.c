#include "agent/sandbox/linux/pty_broker.h"

#include <endian.h>
#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/os/descriptor.h"
#include "lib/os/file.h"

#define INDEX_LABEL "\ntty-index:"

/* The kernel reads only the low half of an ioctl's request. */
#define REQUEST_OFFSET \
	(offsetof(struct seccomp_data, args[1]) + (BYTE_ORDER == BIG_ENDIAN ? sizeof(__u32) : 0))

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

struct pty_broker *
pty_broker_new(struct event_base *base)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) == -1)
		return NULL;
	struct pty_broker *broker = xmalloc(sizeof(*broker));
	*broker = (struct pty_broker){ .base = base, .inbox = ends[0], .outbox = ends[1] };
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

/* The filter forbids nothing, so it need not mind other architectures' numbering. */
static int
install_filter(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ioctl, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, REQUEST_OFFSET),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, TIOCGPTPEER, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { COUNT_OF(code), code };

	/* Without SPEC_ALLOW, older kernels slow all filtered code with a Spectre mitigation. */
	return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
	    SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program);
}

void
pty_broker_join(const struct pty_broker *broker)
{
	int listener = install_filter();

	if (listener == -1)
		return;
	descriptor_send(broker->outbox, listener);
	close(listener);
}
