#include "cli/exec/relay.h"

#include <errno.h>
#include <event2/event.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/exec/input.h"
#include "lib/buf.h"
#include "lib/clock.h"
#include "lib/log.h"
#include "lib/os/descriptor.h"

static bool
is_connected(const struct relay *relay)
{
	return relay->readable != NULL;
}

static void
drop_event(struct event **event)
{
	if (*event != NULL)
		event_free(*event);
	*event = NULL;
}

static struct event *
watch(struct relay *relay, int fd, short what, event_callback_fn callback)
{
	struct event *event = xcheck(event_new(relay->base, fd, what, callback, relay));

	event_add(event, NULL);
	return event;
}

void
relay_disconnect(struct relay *relay)
{
	if (!is_connected(relay))
		return;
	drop_event(&relay->readable);
	drop_event(&relay->writable);
	drop_event(&relay->keys);
	input_free(relay->input);
	relay->input = NULL;
	close(relay->socket);
	streams_leave_raw(&relay->streams);
}

void
relay_say(struct relay *relay, const char *sentence)
{
	bool needs_return =
	    relay->streams.is_raw && relay->streams.setup.is_terminal[STDERR_FILENO];

	if (relay->is_mid_line)
		fputs(needs_return ? "\r\n" : "\n", stderr);
	relay->is_mid_line = false;
	log_line("%s", sentence);
	if (needs_return)
		fputc('\r', stderr);
}

static bool
shows_with_stderr(const struct channel_setup *setup, enum channel_stream stream)
{
	if (setup->is_terminal[STDERR_FILENO])
		return stream == CHANNEL_TERMINAL;
	return stream == (setup->merges_stderr ? CHANNEL_STDOUT : CHANNEL_STDERR);
}

/*
 * The descriptor is shared with the client, so it cannot be made non-blocking. Writing no more than
 * poll() has promised room for leaves signals and keys free to pass.
 */
static ssize_t
write_some(int fd, const char *bytes, size_t length)
{
	struct pollfd room = { .fd = fd, .events = POLLOUT };

	if (poll(&room, 1, 0) == 1)
		return write(fd, bytes, MIN(length, PIPE_BUF));
	errno = EAGAIN;
	return -1;
}

static void on_writable(evutil_socket_t fd, short what, void *arg);

/* While some has to wait, the channel is not read, and in the end the command waits too. */
static void
write_output(struct relay *relay)
{
	const struct channel_message *message = &relay->message;
	int stream = message->kind - CHANNEL_OUTPUT;
	int fd = streams_descriptor(&relay->streams, stream);

	while (relay->written < message->length && !relay->is_closed[stream]) {
		ssize_t wrote = write_some(
		    fd, message->body + relay->written, message->length - relay->written);

		if (wrote > 0) {
			relay->written += (size_t)wrote;
			if (shows_with_stderr(&relay->streams.setup, stream))
				relay->is_mid_line = message->body[relay->written - 1] != '\n';
		} else if (errno == EAGAIN || errno == EINTR) {
			relay->stalled_s = clock_steady_s();
			event_del(relay->readable);
			relay->writable = watch(relay, fd, EV_WRITE, on_writable);
			return;
		} else {
			if (errno != EPIPE && errno != ECONNRESET && stream != CHANNEL_TERMINAL)
				relay->write_error = errno;
			relay->is_closed[stream] = true;
			channel_send(relay->socket, CHANNEL_CLOSED, &stream, sizeof(stream));
		}
	}
}

static void
on_writable(evutil_socket_t fd UNUSED, short what UNUSED, void *arg)
{
	struct relay *relay = arg;

	drop_event(&relay->writable);
	relay->stalled_s = 0;
	event_add(relay->readable, NULL);
	write_output(relay);
}

static void
on_keys(evutil_socket_t fd, short what UNUSED, void *arg)
{
	struct relay *relay = arg;
	char keys[PIPE_BUF];
	ssize_t got = read(fd, keys, sizeof(keys));

	if (got > 0)
		channel_send(relay->socket, CHANNEL_KEYS, keys, (size_t)got);
	else if (got == 0 || (errno != EAGAIN && errno != EINTR))
		drop_event(&relay->keys);
}

static void
begin(struct relay *relay)
{
	relay->state = RELAY_RUNNING;
	streams_enter_raw(&relay->streams);
	if (relay->streams.setup.is_terminal[STDIN_FILENO])
		relay->keys = watch(relay, STDIN_FILENO, EV_READ | EV_PERSIST, on_keys);
}

static void
on_readable(evutil_socket_t fd, short what UNUSED, void *arg)
{
	struct relay *relay = arg;
	struct channel_message *message = &relay->message;

	if (channel_receive(fd, message) == -1) {
		if (errno == EAGAIN)
			return;
		relay->state = relay->state == RELAY_RUNNING ? RELAY_LOST : RELAY_IDLE;
		relay_disconnect(relay);
	} else if (message->kind >= CHANNEL_OUTPUT &&
	    message->kind < CHANNEL_OUTPUT + CHANNEL_STREAMS) {
		relay->written = 0;
		write_output(relay);
	} else if (message->kind == CHANNEL_STARTED) {
		begin(relay);
	} else if (message->kind == CHANNEL_NOTE) {
		relay_say(relay, message->body);
	} else if (message->kind == CHANNEL_FOLDER_PATH && relay->last_cwd == NULL) {
		relay->last_cwd = xstrdup(message->body);
	} else if (message->kind == CHANNEL_EXIT &&
	    channel_read_body(message, &relay->exit_code, sizeof(relay->exit_code))) {
		relay->state = RELAY_EXITED;
		relay_disconnect(relay);
	}
}

static void
send_variables(int socket)
{
	struct buf all = { 0 };

	for (char **entry = environ; *entry != NULL; entry++)
		buf_append(&all, *entry, strlen(*entry) + 1);
	for (size_t at = 0; at < all.length; at += CHANNEL_BODY_MAX_BYTES)
		channel_send(socket, CHANNEL_VARIABLES, all.data + at,
		    MIN(all.length - at, CHANNEL_BODY_MAX_BYTES));
	buf_free(&all);
}

/* If the agent has hung up, that shows when the socket is read. */
void
relay_connect(struct relay *relay, int socket)
{
	if (relay->state > RELAY_REQUESTED) {
		close(socket);
		return;
	}
	relay_disconnect(relay);
	relay->state = RELAY_REQUESTED;
	relay->socket = socket;
	relay->readable = watch(relay, socket, EV_READ | EV_PERSIST, on_readable);
	channel_send(socket, CHANNEL_FOLDER_PATH, relay->cwd, strlen(relay->cwd));
	send_variables(socket);
	channel_send(socket, CHANNEL_SETUP, &relay->streams.setup, sizeof(relay->streams.setup));
	if (relay->streams.setup.is_terminal[STDIN_FILENO])
		return;
	relay->input = input_new(relay->base);
	if (descriptor_send(socket, input_descriptor(relay->input)) == -1)
		shutdown(socket, SHUT_WR);
}

void
relay_signal(struct relay *relay, int number)
{
	if (is_connected(relay))
		channel_send(relay->socket, CHANNEL_SIGNAL, &number, sizeof(number));
}

void
relay_resize(struct relay *relay)
{
	struct winsize *size = &relay->streams.setup.size;

	if (ioctl(relay->streams.terminal, TIOCGWINSZ, size) == 0 && is_connected(relay))
		channel_send(relay->socket, CHANNEL_SIZE, size, sizeof(*size));
}
