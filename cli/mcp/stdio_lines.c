#include "cli/mcp/stdio_lines.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/budget.h"
#include "protocol/mcp/framing.h"

/* Past this, no more requests are read until the client has taken its answers. */
#define MAX_QUEUED_BYTES MIB(64)
#define LAST_WRITE_TIMEOUT_MS 2000

struct stdio_lines {
	struct event *readable, *writable;
	/* The loop cannot poll a plain file or /dev/null, which are always ready. */
	bool input_can_wait;
	bool input_ended;
	int output_flags;
	struct mcp_lines lines;
	struct evbuffer *queue;
	struct budget_share share; /* so that large replies wait for a client that is behind */
	void (*line)(const char *, size_t, void *);
	void (*ended)(void *);
	void *arg;
};

static bool
is_pipe(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

static void
await_input(struct stdio_lines *stdio)
{
	static const struct timeval next_turn = { 0 };

	if (!stdio->input_ended && evbuffer_get_length(stdio->queue) < MAX_QUEUED_BYTES)
		event_add(stdio->readable, stdio->input_can_wait ? NULL : &next_turn);
}

static void
on_readable(evutil_socket_t fd UNUSED, short what UNUSED, void *arg)
{
	struct stdio_lines *stdio = arg;
	char chunk[KIB(64)];
	ssize_t got = read(STDIN_FILENO, chunk, sizeof(chunk));
	enum mcp_line kind;
	const char *line;
	size_t length;

	stdio->input_ended = got == 0 || (got == -1 && errno != EAGAIN && errno != EINTR);
	if (got > 0)
		mcp_lines_feed(&stdio->lines, chunk, (size_t)got);
	else if (stdio->input_ended)
		mcp_lines_feed(&stdio->lines, "\n", 1);
	while ((kind = mcp_lines_next(&stdio->lines, MCP_MESSAGE_MAX_BYTES, &line, &length)) !=
	    MCP_LINE_NONE)
		stdio->line(kind == MCP_LINE_READY ? line : NULL, length, stdio->arg);
	if (stdio->input_ended)
		stdio->ended(stdio->arg);
	await_input(stdio);
}

static void
on_queue_changed(struct evbuffer *queue, const struct evbuffer_cb_info *change UNUSED, void *share)
{
	budget_hold(share, evbuffer_get_length(queue));
}

/* Returns whether anything is left. If the reader has gone, nothing is. */
static bool
write_queue(struct stdio_lines *stdio)
{
	while (evbuffer_get_length(stdio->queue) > 0) {
		if (evbuffer_write(stdio->queue, STDOUT_FILENO) >= 0 || errno == EINTR)
			continue;
		if (errno == EAGAIN)
			return true;
		evbuffer_drain(stdio->queue, evbuffer_get_length(stdio->queue));
	}
	return false;
}

static void
on_writable(evutil_socket_t fd UNUSED, short what UNUSED, void *arg)
{
	struct stdio_lines *stdio = arg;

	if (write_queue(stdio))
		event_add(stdio->writable, NULL);
	await_input(stdio);
}

void
stdio_lines_send(struct stdio_lines *stdio, json_t *message_take)
{
	char *text = json_format(message_take);

	evbuffer_add(stdio->queue, text, strlen(text));
	evbuffer_add(stdio->queue, "\n", 1);
	free(text);
	json_decref(message_take);
	if (!event_pending(stdio->writable, EV_WRITE, NULL) && write_queue(stdio))
		event_add(stdio->writable, NULL);
}

struct stdio_lines *
stdio_lines_new(struct event_base *base, void (*line)(const char *text, size_t length, void *arg),
    void (*ended)(void *arg), void *arg)
{
	struct stdio_lines *stdio = xmalloc(sizeof(*stdio));
	bool can_wait = is_pipe(STDIN_FILENO) || isatty(STDIN_FILENO);

	*stdio = (struct stdio_lines){
		.readable = xcheck(event_new(base, can_wait ? STDIN_FILENO : -1,
		    can_wait ? EV_READ : 0, on_readable, stdio)),
		.writable = xcheck(event_new(base, STDOUT_FILENO, EV_WRITE, on_writable, stdio)),
		.input_can_wait = can_wait,
		.output_flags = fcntl(STDOUT_FILENO, F_GETFL),
		.queue = xcheck(evbuffer_new()),
		.line = line,
		.ended = ended,
		.arg = arg,
	};
	xcheck(evbuffer_add_cb(stdio->queue, on_queue_changed, &stdio->share));
	/* A client may write many requests before it reads an answer. */
	if (is_pipe(STDOUT_FILENO))
		fcntl(STDOUT_FILENO, F_SETFL, stdio->output_flags | O_NONBLOCK);
	await_input(stdio);
	return stdio;
}

void
stdio_lines_free(struct stdio_lines *stdio)
{
	struct pollfd output = { .fd = STDOUT_FILENO, .events = POLLOUT };

	while (write_queue(stdio) && poll(&output, 1, LAST_WRITE_TIMEOUT_MS) > 0)
		continue;
	fcntl(STDOUT_FILENO, F_SETFL, stdio->output_flags);
	event_free(stdio->readable);
	event_free(stdio->writable);
	evbuffer_free(stdio->queue);
	budget_release(&stdio->share);
	mcp_lines_clear(&stdio->lines);
	free(stdio);
}
