/* A server as a child process, with one message to a line. */
#include <ctype.h>
#include <string.h>

#include "lib/budget.h"
#include "lib/text.h"
#include "protocol/mcp/framing.h"
#include "protocol/mcp/message.h"
#include "protocol/mcp/transport.h"

/* A banner or a stray log line is passed over; this many in a row is no MCP server. */
#define JUNK_MAX_LINES 10000
#define JUNK_SHOWN_BYTES 200
#define STDERR_SHOWN_BYTES 600

struct stdio_transport {
	struct mcp_transport transport;
	struct event_base *base;
	struct mcp_inbox *inbox;
	struct process *process; /* NULL once it is closed */
	struct mcp_lines lines;
	struct budget_share share; /* for a long line */
	char *junk;                /* the first line since the last message that was none */
	size_t junk_lines;
	struct buf stderr_tail;
};

static void
stdio_explain(struct mcp_transport *transport, struct error *err)
{
	const struct stdio_transport *stdio = (struct stdio_transport *)transport;
	const struct buf *unfinished = &stdio->lines.input;
	struct buf text = { 0 };
	size_t length = stdio->stderr_tail.length;

	if (stdio->junk != NULL) {
		buf_printf(&text, "; it printed text that is not MCP: \"%s\"", stdio->junk);
	} else if (unfinished->length > 0) {
		buf_puts(&text, "; it printed a line without an end: \"");
		text_escape(&text, unfinished->data,
		    utf8_cut(unfinished->data, unfinished->length, JUNK_SHOWN_BYTES));
		buf_putc(&text, '"');
	}
	while (length > 0 && isspace((unsigned char)stdio->stderr_tail.data[length - 1]))
		length--;
	if (length > 0) {
		buf_puts(&text, "; its stderr ends with: ");
		text_escape(&text, stdio->stderr_tail.data, length);
	}
	error_set(err, err->code, "%s%s", err->message, buf_text(&text));
	buf_free(&text);
}

static void
close_with_error(struct stdio_transport *stdio, struct error *why)
{
	process_free(stdio->process);
	stdio->process = NULL;
	budget_release(&stdio->share);
	stdio_explain(&stdio->transport, why);
	mcp_inbox_add(stdio->inbox, MCP_EVENT_CLOSED, 0, 0, why);
}

static void
read_line(struct stdio_transport *stdio, const char *line, size_t length)
{
	json_t *messages = mcp_parse_messages(line, length);
	struct error why;

	if (messages != NULL) {
		for (size_t i = 0; i < json_array_size(messages); i++)
			mcp_inbox_add_message(stdio->inbox, json_array_get(messages, i));
		json_decref(messages);
		free(stdio->junk);
		stdio->junk = NULL;
		stdio->junk_lines = 0;
	} else if (mcp_is_crowded(line, length, &why)) {
		mcp_lines_clear(&stdio->lines);
		close_with_error(stdio, &why);
	} else if (stdio->junk_lines++ == 0) {
		struct buf shown = { 0 };
		text_escape(&shown, line, utf8_cut(line, length, JUNK_SHOWN_BYTES));
		stdio->junk = buf_take(&shown);
	} else if (stdio->junk_lines > JUNK_MAX_LINES) {
		error_set(
		    &why, ERR_FAILED, "it was stopped after %d lines of junk", JUNK_MAX_LINES);
		close_with_error(stdio, &why);
	}
}

static void
on_turn(void *arg)
{
	struct stdio_transport *stdio = arg;

	budget_hold(&stdio->share, MCP_MESSAGE_MAX_BYTES);
	process_pause_output(stdio->process, false);
}

static void
on_evicted(void *stdio)
{
	struct error why;

	error_set(&why, ERR_FAILED, "it was stopped, as it stalled in the middle of a long line");
	close_with_error(stdio, &why);
}

static void
review_share(struct stdio_transport *stdio)
{
	struct budget_share *share = &stdio->share;

	if (stdio->lines.input.length <= BUDGET_SMALL_BYTES) {
		if (share->waits)
			process_pause_output(stdio->process, false);
		budget_release(share);
	} else if (share->bytes > 0) {
		budget_note_progress(share);
	} else if (budget_has_room()) {
		budget_hold(share, MCP_MESSAGE_MAX_BYTES);
	} else if (!share->waits) {
		budget_wait(share, stdio->base);
		process_pause_output(stdio->process, true);
	}
}

static void
on_output(void *arg, enum process_stream stream, const char *bytes, size_t length)
{
	struct stdio_transport *stdio = arg;
	struct error why;
	const char *line;

	if (stream == PROCESS_STDERR) {
		buf_append(&stdio->stderr_tail, bytes, length);
		if (stdio->stderr_tail.length > STDERR_SHOWN_BYTES)
			buf_consume(
			    &stdio->stderr_tail, stdio->stderr_tail.length - STDERR_SHOWN_BYTES);
		return;
	}
	mcp_lines_feed(&stdio->lines, bytes, length);
	while (stdio->process != NULL) {
		switch (mcp_lines_next(&stdio->lines, MCP_MESSAGE_MAX_BYTES, &line, &length)) {
		case MCP_LINE_NONE:
			review_share(stdio);
			return;
		case MCP_LINE_READY:
			read_line(stdio, line, length);
			break;
		case MCP_LINE_TOO_LONG:
			error_set(&why, ERR_FAILED,
			    "it was stopped for a line of more than %zu MiB",
			    MCP_MESSAGE_MAX_BYTES / MIB(1));
			mcp_lines_clear(&stdio->lines);
			close_with_error(stdio, &why);
			break;
		}
	}
}

static void
on_exited(void *arg, int exit_code)
{
	struct stdio_transport *stdio = arg;
	struct error why;

	on_output(stdio, PROCESS_STDOUT, "\n", 1);
	if (stdio->process == NULL)
		return;
	error_set(&why, ERR_FAILED, "it exited with status %d", exit_code);
	close_with_error(stdio, &why);
}

static void
stdio_send(struct mcp_transport *transport, json_int_t send_id, json_t *message,
    const json_t *headers UNUSED)
{
	struct stdio_transport *stdio = (struct stdio_transport *)transport;
	struct error why = { 0 };

	if (stdio->process == NULL)
		return;
	if (process_unwritten(stdio->process) > MCP_MESSAGE_MAX_BYTES) {
		error_set(&why, ERR_FAILED, "it has stopped reading its input");
		close_with_error(stdio, &why);
		return;
	}
	char *text = json_format(message);
	size_t length = strlen(text);

	text[length] = '\n';
	process_write(stdio->process, text, length + 1);
	free(text);
	if (send_id != 0 && rpc_kind_of(message) != RPC_REQUEST)
		mcp_inbox_add(stdio->inbox, MCP_EVENT_ENDED, send_id, 0, &why);
}

static bool
stdio_drop(struct mcp_transport *transport UNUSED, json_int_t send_id UNUSED)
{
	return true;
}

static void
stdio_free(struct mcp_transport *transport)
{
	struct stdio_transport *stdio = (struct stdio_transport *)transport;

	/* A server in a container is out of a signal's reach, and ends when its input does. */
	if (stdio->process != NULL) {
		process_discard_unwritten(stdio->process);
		process_close_stdin(stdio->process);
	}
	process_free(stdio->process);
	budget_release(&stdio->share);
	mcp_lines_clear(&stdio->lines);
	buf_free(&stdio->stderr_tail);
	free(stdio->junk);
	free(stdio);
}

struct mcp_transport *
mcp_transport_stdio(
    struct event_base *base, const struct mcp_client_options *options, struct mcp_inbox *inbox)
{
	struct stdio_transport *stdio = xmalloc(sizeof(*stdio));
	struct process_options process = {
		.pipe_stdin = true, .output = on_output, .exited = on_exited, .arg = stdio
	};
	struct error why;

	*stdio = (struct stdio_transport){
		.transport = { stdio_send, stdio_drop, NULL, stdio_explain, stdio_free },
		.base = base,
		.inbox = inbox,
		.share = { .resume = on_turn, .evict = on_evicted, .arg = stdio },
	};
	stdio->process = options->spawn(&process, options->arg, &why);
	if (stdio->process == NULL) {
		why.code = ERR_UNREACHABLE;
		close_with_error(stdio, &why);
	}
	return &stdio->transport;
}
