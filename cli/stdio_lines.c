#include "cli/stdio_lines.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "protocol/mcp/framing.h"

/* Past this, no more requests are read until the client has taken its answers. */
#define MAX_QUEUED_BYTES MIB(64)
#define LAST_WRITE_PATIENCE_MS 2000

struct mcp_pipe {
	struct event *readable, *writable;
	bool
	    input_can_wait; /* epoll takes no plain file and no /dev/null, which are always ready */
	bool input_ended;
	int output_flags;
	struct mcp_lines lines;
	struct evbuffer *queue;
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
await_input(struct mcp_pipe *pipe)
{
	static const struct timeval next_turn = { 0 };

	if (!pipe->input_ended && evbuffer_get_length(pipe->queue) < MAX_QUEUED_BYTES)
		event_add(pipe->readable, pipe->input_can_wait ? NULL : &next_turn);
}

static void
on_readable(evutil_socket_t fd UNUSED, short what UNUSED, void *arg)
{
	struct mcp_pipe *pipe = arg;
	char chunk[KIB(64)];
	ssize_t got = read(STDIN_FILENO, chunk, sizeof(chunk));
	enum mcp_line kind;
	const char *line;
	size_t length;

	pipe->input_ended = got == 0 || (got == -1 && errno != EAGAIN && errno != EINTR);
	if (got > 0)
		mcp_lines_feed(&pipe->lines, chunk, (size_t)got);
	else if (pipe->input_ended)
		mcp_lines_feed(&pipe->lines, "\n", 1);
	while ((kind = mcp_lines_next(&pipe->lines, MCP_MESSAGE_MAX_BYTES, &line, &length)) !=
	    MCP_LINE_NONE)
		pipe->line(kind == MCP_LINE_READY ? line : NULL, length, pipe->arg);
	if (pipe->input_ended)
		pipe->ended(pipe->arg);
	await_input(pipe);
}

/* Returns whether anything is left. If the reader has gone, nothing is. */
static bool
write_queue(struct mcp_pipe *pipe)
{
	while (evbuffer_get_length(pipe->queue) > 0) {
		if (evbuffer_write(pipe->queue, STDOUT_FILENO) >= 0 || errno == EINTR)
			continue;
		if (errno == EAGAIN)
			return true;
		evbuffer_drain(pipe->queue, evbuffer_get_length(pipe->queue));
	}
	return false;
}

static void
on_writable(evutil_socket_t fd UNUSED, short what UNUSED, void *arg)
{
	struct mcp_pipe *pipe = arg;

	if (write_queue(pipe))
		event_add(pipe->writable, NULL);
	await_input(pipe);
}

void
mcp_pipe_send(struct mcp_pipe *pipe, json_t *message_take)
{
	char *text = json_format(message_take);

	evbuffer_add(pipe->queue, text, strlen(text));
	evbuffer_add(pipe->queue, "\n", 1);
	free(text);
	json_decref(message_take);
	if (!event_pending(pipe->writable, EV_WRITE, NULL) && write_queue(pipe))
		event_add(pipe->writable, NULL);
}

struct mcp_pipe *
mcp_pipe_new(struct event_base *base, void (*line)(const char *text, size_t length, void *arg),
    void (*ended)(void *arg), void *arg)
{
	struct mcp_pipe *pipe = xmalloc(sizeof(*pipe));
	bool can_wait = is_pipe(STDIN_FILENO) || isatty(STDIN_FILENO);

	*pipe = (struct mcp_pipe){
		.readable = xcheck(event_new(
		    base, can_wait ? STDIN_FILENO : -1, can_wait ? EV_READ : 0, on_readable, pipe)),
		.writable = xcheck(event_new(base, STDOUT_FILENO, EV_WRITE, on_writable, pipe)),
		.input_can_wait = can_wait,
		.output_flags = fcntl(STDOUT_FILENO, F_GETFL),
		.queue = xcheck(evbuffer_new()),
		.line = line,
		.ended = ended,
		.arg = arg,
	};
	/* A client may write many requests before it reads an answer. */
	if (is_pipe(STDOUT_FILENO))
		fcntl(STDOUT_FILENO, F_SETFL, pipe->output_flags | O_NONBLOCK);
	await_input(pipe);
	return pipe;
}

void
mcp_pipe_free(struct mcp_pipe *pipe)
{
	struct pollfd output = { .fd = STDOUT_FILENO, .events = POLLOUT };

	while (write_queue(pipe) && poll(&output, 1, LAST_WRITE_PATIENCE_MS) > 0)
		continue;
	fcntl(STDOUT_FILENO, F_SETFL, pipe->output_flags);
	event_free(pipe->readable);
	event_free(pipe->writable);
	evbuffer_free(pipe->queue);
	mcp_lines_clear(&pipe->lines);
	free(pipe);
}
