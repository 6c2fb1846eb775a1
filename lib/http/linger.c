#include "lib/http/linger.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <fcntl.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/http/request.h"

#define LINGER_S 5
#define PAGE_MAX_BYTES 1024

struct upload {
	LIST_ENTRY(upload) link;
	struct event *readable;
	double deadline_s;
};

static LIST_HEAD(, upload) uploads;

static void
upload_free(struct upload *upload)
{
	int fd = event_get_fd(upload->readable);

	LIST_REMOVE(upload, link);
	event_free(upload->readable);
	close(fd);
	free(upload);
}

static void
on_upload(evutil_socket_t fd, short what, void *arg)
{
	struct upload *upload = arg;
	char discarded[KIB(64)];
	ssize_t got = what & EV_READ ? read(fd, discarded, sizeof(discarded)) : 0;

	if (got == 0 || (got == -1 && errno != EAGAIN) || clock_steady_s() > upload->deadline_s)
		upload_free(upload);
}

/* A second descriptor keeps the socket open after evhttp has closed its own. */
static void
discard_upload(struct bufferevent *socket)
{
	struct timeval limit = clock_interval(LINGER_S);
	int fd = fcntl(bufferevent_getfd(socket), F_DUPFD_CLOEXEC, 0);

	if (fd == -1)
		return;
	struct upload *upload = xmalloc(sizeof(*upload));
	upload->deadline_s = clock_steady_s() + LINGER_S;
	upload->readable = xcheck(
	    event_new(bufferevent_get_base(socket), fd, EV_READ | EV_PERSIST, on_upload, upload));
	event_add(upload->readable, &limit);
	LIST_INSERT_HEAD(&uploads, upload, link);
}

/* A whole reply, which the caller frees. */
static char *
refusal(bool too_large)
{
	struct error err;

	if (too_large)
		error_set(&err, ERR_TOO_LARGE,
		    "the request's body is larger than the limit of %zu MiB, or too many large ones are arriving at once; send it in smaller parts",
		    HTTP_MAX_BODY_BYTES >> 20);
	else
		error_set(&err, ERR_BAD_REQUEST,
		    "this is not a valid HTTP request, or its headers and chunks' framing exceed 64 KiB; percent-encode names in the path");
	json_t *value = json_from_error(&err);
	char *body = json_format(value);
	char *reply = xasprintf(
	    "HTTP/1.1 %s\r\nContent-Type: application/json\r\nConnection: close\r\nContent-Length: %zu\r\n\r\n%s\n",
	    too_large ? "413 Content Too Large" : "400 Bad Request", strlen(body) + 1, body);

	free(body);
	json_decref(value);
	return reply;
}

static void
replace_page(struct evbuffer *output, bool too_large)
{
	char *reply = refusal(too_large);

	evbuffer_unfreeze(output, 1);
	evbuffer_drain(output, evbuffer_get_length(output));
	evbuffer_freeze(output, 1);
	evbuffer_add(output, reply, strlen(reply));
	free(reply);
}

static void
on_output(struct evbuffer *output, const struct evbuffer_cb_info *change, void *arg)
{
	static const char opening[] = "<HTML><HEAD>\n<TITLE>";
	struct bufferevent *socket = arg;
	char page[PAGE_MAX_BYTES];

	if (change->n_added < sizeof(opening) + 3 || evbuffer_get_length(output) > sizeof(page))
		return;
	evbuffer_unfreeze(output, 1);
	ev_ssize_t length = evbuffer_copyout(output, page, sizeof(page));
	evbuffer_freeze(output, 1);
	if (length < (ev_ssize_t)change->n_added)
		return;
	const char *added = page + length - change->n_added;
	if (memcmp(added, opening, sizeof(opening) - 1) != 0)
		return;

	replace_page(output, memcmp(added + sizeof(opening) - 1, "413", 3) == 0);
	discard_upload(socket);
}

void
http_linger_watch(struct bufferevent *socket)
{
	xcheck(evbuffer_add_cb(bufferevent_get_output(socket), on_output, socket));
}

void
http_linger_refuse(struct bufferevent *socket)
{
	char *reply = refusal(false);

	if (evbuffer_get_length(bufferevent_get_output(socket)) == 0 &&
	    write(bufferevent_getfd(socket), reply, strlen(reply)) > 0)
		discard_upload(socket);
	free(reply);
}

void
http_linger_close_all(void)
{
	for (struct upload *upload = LIST_FIRST(&uploads), *next; upload != NULL; upload = next) {
		next = LIST_NEXT(upload, link);
		upload_free(upload);
	}
}
