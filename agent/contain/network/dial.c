#include "agent/contain/network/dial.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <strings.h>
#include <sys/queue.h>
#include <unistd.h>

#include "lib/loop.h"
#include "lib/os/thread.h"
#include "lib/text.h"

#define MAX_THREADS 64
#define TIMEOUT_MS 60000L

/* If the queue is full, the kernel tries again after a second, with whoever has the port by then.
 */
#define OWN_TIMEOUT_MS 900L

struct dial {
	TAILQ_ENTRY(dial) link;
	struct dialer *dialer;
	struct thread *thread; /* NULL while it waits for one */
	struct destination destination, nearby;
	char *proxy, *no_proxy;
	long proxy_port; /* 0 if it cannot be told from the destination's */
	bool is_own, is_tied;
	atomic_bool cancelled;
	int socket;
	char failure[CURL_ERROR_SIZE];
	void (*done)(void *arg, const struct dial_result *result);
	void *arg;
};

TAILQ_HEAD(dials, dial);

struct dialer {
	struct event_base *base;
	struct dials waiting, running;
	size_t running_count;
	struct timer *start;
};

static void
dial_free(struct dial *dial)
{
	free(dial->proxy);
	free(dial->no_proxy);
	free(dial);
}

static curl_socket_t
open_socket(void *arg, curlsocktype purpose UNUSED, struct curl_sockaddr *address)
{
	struct dial *dial = arg;
	struct destination reached;

	destination_from_address(&reached, &address->addr);
	if (!text_equal(reached.text, dial->destination.text) && reached.port != dial->proxy_port &&
	    (destination_is_link_local(&reached) || destination_is_this_machine(&reached))) {
		if (dial->nearby.address.any.sa_family != AF_INET)
			dial->nearby = reached;
		return CURL_SOCKET_BAD;
	}
	int fd = socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);

	if (fd != -1 && dial->is_tied)
		setsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, "lo", sizeof("lo"));
	return fd;
}

static int
on_progress(void *arg, curl_off_t to_get UNUSED, curl_off_t got UNUSED, curl_off_t to_send UNUSED,
    curl_off_t sent UNUSED)
{
	return atomic_load(&((struct dial *)arg)->cancelled);
}

static long
port_of_proxy(const char *proxy)
{
	static const long libcurls_default = 1080;
	CURLU *url = xcheck(curl_url());
	char *text = NULL;
	long port = libcurls_default;

	if (curl_url_set(url, CURLUPART_URL, proxy,
		CURLU_GUESS_SCHEME | CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK &&
	    curl_url_get(url, CURLUPART_PORT, &text, 0) == CURLUE_OK)
		port = strtol(text, NULL, 10);
	curl_free(text);
	curl_url_cleanup(url);
	return port;
}

/* libcurl reads what has arrived before it closes a socket, so it is left with another file. */
static int
take_socket(CURL *curl)
{
	curl_socket_t theirs = CURL_SOCKET_BAD;

	curl_easy_getinfo(curl, CURLINFO_ACTIVESOCKET, &theirs);
	int ours = fcntl(theirs, F_DUPFD_CLOEXEC, 0),
	    nothing = open("/dev/null", O_RDWR | O_CLOEXEC);

	if (nothing != -1) {
		dup3(nothing, theirs, O_CLOEXEC);
		close(nothing);
	}
	return ours;
}

static void
connect_on_thread(void *arg)
{
	struct dial *dial = arg;

	if (dial->proxy != NULL && strncasecmp(dial->proxy, "https:", sizeof("https:") - 1) == 0) {
		snprintf(dial->failure, sizeof(dial->failure),
		    "the user's proxy is reached by TLS, which containment does not support");
		return;
	}
	CURL *curl = xcheck(curl_easy_init());
	char *url = xasprintf("http://%s", dial->destination.text);

	if (dial->proxy != NULL && port_of_proxy(dial->proxy) != dial->destination.port)
		dial->proxy_port = port_of_proxy(dial->proxy);
	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(curl, CURLOPT_CONNECT_ONLY, 1L);
	curl_easy_setopt(curl, CURLOPT_PROXY, dial->proxy != NULL ? dial->proxy : "");
	curl_easy_setopt(curl, CURLOPT_NOPROXY, dial->no_proxy != NULL ? dial->no_proxy : "");
	curl_easy_setopt(curl, CURLOPT_HTTPPROXYTUNNEL, 1L);
	curl_easy_setopt(
	    curl, CURLOPT_CONNECTTIMEOUT_MS, dial->is_own ? OWN_TIMEOUT_MS : TIMEOUT_MS);
	curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, dial->failure);
	curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, open_socket);
	curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, dial);
	curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
	curl_easy_setopt(curl, CURLOPT_XFERINFODATA, dial);
	curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
	if (curl_easy_perform(curl) == CURLE_OK)
		dial->socket = take_socket(curl);
	curl_easy_cleanup(curl);
	free(url);
}

static void
on_ended(void *arg)
{
	struct dial *dial = arg;
	struct dialer *dialer = dial->dialer;
	const struct dial_result result = { dial->socket,
		dial->socket == -1 && dial->nearby.port != 0 ? &dial->nearby : NULL,
		dial->failure[0] != '\0' ? dial->failure : "the agent is out of files or threads" };

	TAILQ_REMOVE(&dialer->running, dial, link);
	dialer->running_count--;
	timer_start(dialer->start, 0);
	if (!atomic_load(&dial->cancelled))
		dial->done(dial->arg, &result);
	else if (dial->socket != -1)
		close(dial->socket);
	dial_free(dial);
}

static void
start_next(void *arg)
{
	struct dialer *dialer = arg;
	struct dial *dial = TAILQ_FIRST(&dialer->waiting);
	struct error ignored;

	if (dial == NULL || dialer->running_count == MAX_THREADS)
		return;
	TAILQ_REMOVE(&dialer->waiting, dial, link);
	TAILQ_INSERT_TAIL(&dialer->running, dial, link);
	dialer->running_count++;
	timer_start(dialer->start, 0);
	dial->thread = thread_start(dialer->base, connect_on_thread, on_ended, dial, &ignored);
	if (dial->thread == NULL)
		on_ended(dial);
}

struct dial *
dial_start(struct dialer *dialer, const struct dial_options *options)
{
	struct dial *dial = xmalloc(sizeof(*dial));

	*dial = (struct dial){ .dialer = dialer,
		.destination = *options->destination,
		.proxy = xstrdup_or_null(options->proxy),
		.no_proxy = xstrdup_or_null(options->no_proxy),
		.is_own = options->is_own,
		.is_tied = options->is_tied,
		.socket = -1,
		.done = options->done,
		.arg = options->arg };
	TAILQ_INSERT_TAIL(&dialer->waiting, dial, link);
	timer_start(dialer->start, 0);
	return dial;
}

void
dial_cancel(struct dial *dial)
{
	if (dial == NULL)
		return;
	atomic_store(&dial->cancelled, true);
	if (dial->thread == NULL) {
		TAILQ_REMOVE(&dial->dialer->waiting, dial, link);
		dial_free(dial);
	}
}

struct dialer *
dialer_new(struct event_base *base)
{
	struct dialer *dialer = xmalloc(sizeof(*dialer));

	*dialer = (struct dialer){ .base = base, .start = timer_new(base, start_next, dialer) };
	TAILQ_INIT(&dialer->waiting);
	TAILQ_INIT(&dialer->running);
	return dialer;
}

void
dialer_free(struct dialer *dialer)
{
	while (!TAILQ_EMPTY(&dialer->running))
		thread_finish(TAILQ_FIRST(&dialer->running)->thread);
	timer_free(dialer->start);
	free(dialer);
}
