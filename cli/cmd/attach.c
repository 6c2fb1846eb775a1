#include <errno.h>
#include <event2/event.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "cli/args/commands.h"
#include "cli/client/client.h"
#include "cli/ui/escape_filter.h"
#include "lib/base64.h"
#include "lib/http/url.h"
#include "lib/log.h"
#include "lib/os/file.h"

#define DETACH_KEY '\x1d'
#define DETACH_KEY_NAME "Ctrl-]"
#define POLL_S 300
#define KEYS_MAX_BYTES KIB(64) /* in one request */

/* Keys and sizes each have one request under way at most, so that they arrive in order. */
struct attachment {
	struct client client;
	char *route;
	struct escape_filter filter;
	struct http_fetch *watching, *typing, *resizing;
	struct buf keys;
	bool size_changed, detaching, exited, failed, done;
	struct error failure;
};

static void watch(struct attachment *attachment, json_int_t since);
static void send_keys(struct attachment *attachment);
static void send_size(struct attachment *attachment);

/* The reply, or NULL once the attachment has failed. */
static json_t *
read_reply(struct attachment *attachment, const struct http_response *response)
{
	json_t *reply = client_read_reply(&attachment->client, response, &attachment->failure);

	if (reply == NULL)
		attachment->failed = attachment->done = true;
	return reply;
}

static void
write_output(struct attachment *attachment)
{
	struct buf *out = &attachment->filter.out;

	if (file_write_all(STDOUT_FILENO, out->data, out->length) == -1)
		attachment->done = true;
	buf_truncate(out, 0);
}

static void
show_output(struct attachment *attachment, const json_t *reply)
{
	const json_t *result = json_object_get(reply, "result");
	const json_t *data = json_object_get(result, "data");
	struct buf bytes = { 0 };

	base64_decode(&bytes, json_string_value(data), json_string_length(data));
	escape_filter_feed(&attachment->filter, bytes.data, bytes.length);
	attachment->filter.live = true;
	buf_free(&bytes);
	write_output(attachment);
	if (json_get_bool(result, "exited", false))
		attachment->exited = attachment->done = true;
	else
		watch(attachment, json_get_integer(result, "next", 0));
}

static void
on_output(struct http_response *response, void *arg)
{
	struct attachment *attachment = arg;
	json_t *reply = read_reply(attachment, response);

	attachment->watching = NULL;
	if (reply != NULL)
		show_output(attachment, reply);
	else if (attachment->failure.code == ERR_NOT_FOUND)
		attachment->exited = true; /* it was killed between two requests */
	json_decref(reply);
}

static void
watch(struct attachment *attachment, json_int_t since)
{
	attachment->watching = client_start(&attachment->client, on_output, attachment, "GET", NULL,
	    "%s/output?since=%lld&wait=%d", attachment->route, since, POLL_S);
}

static void
on_typed(struct http_response *response, void *arg)
{
	struct attachment *attachment = arg;

	attachment->typing = NULL;
	json_decref(read_reply(attachment, response));
	send_keys(attachment);
}

static void
send_keys(struct attachment *attachment)
{
	struct buf *keys = &attachment->keys;
	size_t length = keys->length < KEYS_MAX_BYTES ? keys->length : KEYS_MAX_BYTES;

	if (attachment->typing != NULL || attachment->done)
		return;
	if (length == 0) {
		attachment->done = attachment->detaching;
		return;
	}
	char *data = base64_encode(keys->data, length);
	buf_consume(keys, length);
	attachment->typing = client_start(&attachment->client, on_typed, attachment, "POST",
	    json_build("{s:s}", "data", data), "%s/input", attachment->route);
	free(data);
}

/* Keys before the detach key are still delivered. Pressed again, it does not wait for that. */
static void
on_keys(evutil_socket_t fd, short what UNUSED, void *arg)
{
	struct attachment *attachment = arg;
	char chunk[KIB(4)];
	ssize_t got = read(fd, chunk, sizeof(chunk));

	if (got == -1 && (errno == EINTR || errno == EAGAIN))
		return;
	if (got <= 0 || attachment->detaching) {
		attachment->done = true;
		return;
	}
	const char *detach = memchr(chunk, DETACH_KEY, (size_t)got);
	attachment->detaching = detach != NULL;
	buf_append(&attachment->keys, chunk, (size_t)(detach != NULL ? detach - chunk : got));
	send_keys(attachment);
}

static void
on_resized(struct http_response *response UNUSED, void *arg)
{
	struct attachment *attachment = arg;

	attachment->resizing = NULL;
	if (attachment->size_changed)
		send_size(attachment);
}

static void
send_size(struct attachment *attachment)
{
	struct winsize size;

	attachment->size_changed = attachment->resizing != NULL;
	if (attachment->size_changed || ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == -1)
		return;
	attachment->resizing = client_start(&attachment->client, on_resized, attachment, "POST",
	    json_build("{s:i, s:i}", "columns", size.ws_col, "rows", size.ws_row), "%s/size",
	    attachment->route);
}

static void
on_window_changed(evutil_socket_t number UNUSED, short what UNUSED, void *arg)
{
	send_size(arg);
}

static void
follow(struct attachment *attachment, const json_t *history)
{
	show_output(attachment, history);
	client_wait(&attachment->client, &attachment->done);
	if (isatty(STDOUT_FILENO))
		escape_filter_finish(&attachment->filter);
	write_output(attachment);
}

static void
follow_and_type(struct attachment *attachment, const json_t *history, const struct termios *saved)
{
	struct event_base *base = attachment->client.base;
	struct event *keys =
	    xcheck(event_new(base, STDIN_FILENO, EV_READ | EV_PERSIST, on_keys, attachment));
	struct event *window = xcheck(evsignal_new(base, SIGWINCH, on_window_changed, attachment));
	struct termios raw = *saved;

	log_line("attached; " DETACH_KEY_NAME " detaches");
	cfmakeraw(&raw);
	tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
	event_add(keys, NULL);
	event_add(window, NULL);
	send_size(attachment);
	follow(attachment, history);
	tcsetattr(STDIN_FILENO, TCSADRAIN, saved);
	event_free(keys);
	event_free(window);
}

static int
attach(struct attachment *attachment)
{
	struct termios saved;
	json_t *history = client_request(&attachment->client, &attachment->failure, "GET", NULL,
	    "%s/output?since=0", attachment->route);

	if (history == NULL)
		return command_fail(&attachment->failure);
	if (tcgetattr(STDIN_FILENO, &saved) == 0)
		follow_and_type(attachment, history, &saved);
	else
		follow(attachment, history);
	json_decref(history);
	if (attachment->failed && !attachment->exited)
		return command_fail(&attachment->failure);
	log_line(
	    "%s", attachment->exited ? "the shell has exited" : "detached; the terminal goes on");
	return EXIT_SUCCESS;
}

static int
run(const struct invocation *invocation)
{
	char *workspace = url_encode(invocation->words[0]);
	char *terminal = url_encode(invocation->words[1]);
	struct attachment attachment = {
		.route = xasprintf("/api/workspaces/%s/terminals/%s", workspace, terminal),
	};

	client_open(&attachment.client, invocation);
	int status = attach(&attachment);
	client_close(&attachment.client);
	escape_filter_clear(&attachment.filter);
	buf_free(&attachment.keys);
	free(attachment.route);
	free(terminal);
	free(workspace);
	return status;
}

const struct command command_attach = { "attach", "WORKSPACE TERMINAL",
	"Watch a terminal and type into it.\n" DETACH_KEY_NAME
	" detaches. `signalbox call WORKSPACE terminal_list` gives the terminals' ids.",
	2, 2, run };
