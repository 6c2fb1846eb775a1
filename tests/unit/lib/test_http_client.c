/* The HTTP client against a scripted server. */
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/listener.h>
#include <fcntl.h>
#include <string.h>

#include "lib/http/client.h"
#include "lib/http/url.h"
#include "lib/loop.h"
#include "tests/unit/unit.h"

#define OK "HTTP/1.1 200 OK\r\n"
#define CHUNKED OK "Transfer-Encoding: chunked\r\n\r\n"
#define HELLO OK "X-Name: a b \r\nContent-Length: 5\r\n\r\nhello"
#define LAST_BYTE "!"

static struct fixture {
	struct event_base *base;
	struct http_client *client;
	struct evconnlistener *listener;
	struct bufferevent *socket;
	char url[64];
	const char *reply; /* NULL: the server hangs up instead */
	bool closes;       /* it ends its output after the reply */
	bool no_body;      /* a request ends with its headers */
	int connections, requests;
	struct buf request, outcome;
} fixture;

static void
server_hang_up(void)
{
	if (fixture.socket != NULL)
		bufferevent_free(fixture.socket);
	fixture.socket = NULL;
}

static void
on_request_bytes(struct bufferevent *socket, void *arg UNUSED)
{
	char chunk[KIB(16)];

	for (size_t got; (got = bufferevent_read(socket, chunk, sizeof(chunk))) > 0;)
		buf_append(&fixture.request, chunk, got);
	if (fixture.request.data[fixture.request.length - 1] !=
	    (fixture.no_body ? '\n' : *LAST_BYTE))
		return;
	fixture.requests++;
	if (fixture.reply != NULL)
		bufferevent_write(socket, fixture.reply, strlen(fixture.reply));
	else
		server_hang_up();
}

static void
on_reply_written(struct bufferevent *socket, void *arg UNUSED)
{
	if (fixture.closes)
		shutdown(bufferevent_getfd(socket), SHUT_WR);
}

static void
on_connection(struct evconnlistener *listener UNUSED, evutil_socket_t fd,
    struct sockaddr *peer UNUSED, int size UNUSED, void *arg UNUSED)
{
	server_hang_up();
	fixture.connections++;
	fixture.socket = bufferevent_socket_new(fixture.base, fd, BEV_OPT_CLOSE_ON_FREE);
	bufferevent_setcb(fixture.socket, on_request_bytes, on_reply_written, NULL, NULL);
	bufferevent_enable(fixture.socket, EV_READ);
}

static int
set_up(void **state UNUSED)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);

	fixture = (struct fixture){ .base = loop_new() };
	fixture.client = http_client_new(fixture.base);
	fixture.listener = evconnlistener_new_bind(fixture.base, on_connection, NULL,
	    LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, 8, (struct sockaddr *)&address,
	    sizeof(address));
	getsockname(evconnlistener_get_fd(fixture.listener), (struct sockaddr *)&address, &size);
	snprintf(fixture.url, sizeof(fixture.url), "http://localhost:%d/a/../b?c=d#e",
	    ntohs(address.sin_port));
	return 0;
}

static int
tear_down(void **state UNUSED)
{
	http_client_free(fixture.client);
	server_hang_up();
	if (fixture.listener != NULL)
		evconnlistener_free(fixture.listener);
	event_base_free(fixture.base);
	buf_free(&fixture.request);
	buf_free(&fixture.outcome);
	return 0;
}

static void
on_done(struct http_response *response, void *arg UNUSED)
{
	static const char *const endings[] = { "complete", "failed", "timed out", "too large" };
	const char *name = http_response_header(response, "x-name");

	buf_printf(&fixture.outcome, "%s, %s", response->sent ? "sent" : "not sent",
	    endings[response->ending]);
	if (response->ending == HTTP_COMPLETE)
		buf_printf(&fixture.outcome, ": %d [%s] %s", response->status,
		    name != NULL ? name : "", buf_text(&response->body));
	event_base_loopbreak(fixture.base);
}

static const char *
exchange(const char *reply, struct http_options options)
{
	if (options.url == NULL)
		options.url = fixture.url;
	if (options.body == NULL && !fixture.no_body)
		options.body = LAST_BYTE;
	options.body_length = options.body != NULL ? strlen(options.body) : 0;
	fixture.reply = reply;
	buf_free(&fixture.request);
	buf_free(&fixture.outcome);
	http_fetch_start(fixture.client, &options, on_done, NULL);
	assert_int_equal(fixture.outcome.length, 0);
	event_base_dispatch(fixture.base);
	return fixture.outcome.data;
}

static void
test_a_request_arrives_as_written_and_its_connection_is_kept(void **state UNUSED)
{
	const char *const headers[] = { "X-Empty: ", "Content-Length: 77", "accept: a/b", NULL };
	char *large = memset(xcalloc(MIB(6), 1), 'x', MIB(6) - 2);

	assert_string_equal(exchange(HELLO, (struct http_options){ .headers = headers }),
	    "sent, complete: 200 [a b] hello");
	assert_non_null(strstr(fixture.request.data, "POST /a/../b?c=d HTTP/1.1\r\n"));
	assert_non_null(strstr(fixture.request.data, "\r\nX-Empty:"));
	assert_non_null(strstr(fixture.request.data, "\r\nContent-Length: 1\r\n"));
	assert_null(strstr(fixture.request.data, "Length: 77"));
	assert_null(strstr(fixture.request.data, "*/*"));
	assert_null(strstr(fixture.request.data, "Content-Type"));

	large[MIB(6) - 2] = *LAST_BYTE;
	exchange(HELLO, (struct http_options){ .body = large });
	assert_true(strcmp(strstr(fixture.request.data, "\r\n\r\n") + 4, large) == 0);
	assert_int_equal(fixture.connections, 1);
	free(large);
}

static void
test_a_request_inherits_nothing_from_the_one_before(void **state UNUSED)
{
	char *with_user = xasprintf("http://user:secret@%s", fixture.url + strlen("http://"));
	const char *const headers[] = { "X-First: 1", NULL };

	/* The server is its own proxy, so what goes by the proxy shows its whole URL. */
	setenv("http_proxy", fixture.url, 1);
	unsetenv("no_proxy");
	unsetenv("NO_PROXY");
	exchange(HELLO,
	    (struct http_options){
		.method = "PUT", .url = with_user, .headers = headers, .public_web = true });
	assert_non_null(strstr(fixture.request.data, "PUT http://"));
	assert_non_null(strstr(fixture.request.data, "\r\nAuthorization: Basic "));

	fixture.no_body = true;
	exchange(HELLO, (struct http_options){ 0 });
	assert_ptr_equal(strstr(fixture.request.data, "GET /a/"), fixture.request.data);
	for (const char *const *name =
		 (const char *[]){ "Authorization", "X-First", "Content-", "Encoding", NULL };
	     *name != NULL; name++)
		assert_null(strstr(fixture.request.data, *name));
	unsetenv("http_proxy");
	free(with_user);
}

static void
test_only_a_valid_http_url_is_fetched(void **state UNUSED)
{
	char *split = xasprintf("%.*s\r\nA: b", (int)strcspn(fixture.url, "#"), fixture.url);
	const char *const urls[] = { "file:///dev/null", fixture.url + strlen("http://"), split };

	for (size_t i = 0; i < COUNT_OF(urls); i++)
		assert_string_equal(
		    exchange(HELLO, (struct http_options){ .url = urls[i] }), "not sent, failed");
	free(split);
}

static void
test_the_last_of_a_repeated_header_counts(void **state UNUSED)
{
	assert_string_equal(
	    exchange("HTTP/1.1 200 OK\r\nX-Name: a\r\nX-Name: b\r\nContent-Length: 1\r\n\r\nx",
		(struct http_options){ 0 }),
	    "sent, complete: 200 [b] x");
}

static void
test_a_request_is_never_sent_twice(void **state UNUSED)
{
	exchange(HELLO, (struct http_options){ 0 });
	assert_string_equal(exchange(NULL, (struct http_options){ 0 }), "sent, failed");
	exchange(HELLO, (struct http_options){ 0 });
	assert_int_equal(fixture.requests, 3);
}

static void
test_a_server_that_has_gone_got_nothing(void **state UNUSED)
{
	exchange(HELLO, (struct http_options){ 0 });
	/* The client's loop does not get to see this before the next request. */
	shutdown(bufferevent_getfd(fixture.socket), SHUT_RDWR);
	evconnlistener_free(fixture.listener);
	fixture.listener = NULL;
	assert_string_equal(exchange(HELLO, (struct http_options){ 0 }), "not sent, failed");
}

static void
test_asking_to_close_takes_a_connection_for_that_request_alone(void **state UNUSED)
{
	const char *const headers[] = { "connection: Close", NULL };

	exchange(HELLO, (struct http_options){ 0 });
	exchange(HELLO, (struct http_options){ .headers = headers });
	assert_int_equal(fixture.connections, 2);
	exchange(HELLO, (struct http_options){ 0 });
	assert_int_equal(fixture.connections, 3);
}

static int
count_inheritable(void)
{
	int count = 0;

	for (int fd = 0; fd < 256; fd++)
		count += fcntl(fd, F_GETFD) == 0;
	return count;
}

static void
test_its_sockets_are_close_on_exec(void **state UNUSED)
{
	http_client_free(fixture.client);

	int before = count_inheritable();
	fixture.client = http_client_new(fixture.base);
	exchange(HELLO, (struct http_options){ 0 });
	assert_int_equal(count_inheritable(), before);
}

static void
test_only_a_whole_reply_is_complete(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ OK "\r\nuntil the end", "sent, complete: 200 [] until the end" },
		{ "HTTP/1.1 404\nContent-Length: 0\n\n", "sent, complete: 404 [] " },
		{ "HTTP/1.1 100 Continue\r\nX-Name: a\r\n\r\n" OK "Content-Length: 1\r\n\r\nx",
		    "sent, complete: 200 [] x" },
		{ CHUNKED "2;a=b\r\nhi\r\n0\r\nX-Name: a\r\n\r\n", "sent, complete: 200 [] hi" },
		{ OK "Content-Length: 3\r\n\r\nhi", "sent, failed" },
		{ OK "X-Name: a\r\n", "sent, failed" },
		{ CHUNKED "2\r\nhi\r\n", "sent, failed" },
		{ CHUNKED "-2\r\nhi\r\n", "sent, failed" },
		{ OK "Content-Length: -1\r\n\r\n", "sent, failed" },
		{ "SSH-2.0-OpenSSH\r\n", "sent, failed" },
	};
	const char *const headers[] = { "Connection: close", NULL };
	struct buf endless = { 0 };

	fixture.closes = true;
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(
		    exchange(cases[i][0], (struct http_options){ .headers = headers }),
		    cases[i][1]);

	fixture.closes = false;
	while (endless.length < KIB(300))
		buf_puts(&endless, "HTTP/1.1 100 Continue\r\n\r\n");
	assert_string_equal(exchange(endless.data, (struct http_options){ 0 }), "sent, failed");
	buf_free(&endless);
}

static void
test_limits(void **state UNUSED)
{
	assert_string_equal(
	    exchange(HELLO, (struct http_options){ .max_bytes = 4 }), "sent, too large");
	assert_non_null(
	    strstr(exchange("", (struct http_options){ .timeout_s = 0.05 }), "timed out"));
	assert_string_equal(
	    exchange(HELLO, (struct http_options){ .bearer = "a\r\nB: c" }), "not sent, failed");
}

static void
test_a_media_type_has_no_case(void **state UNUSED)
{
	static char stream[] = "content-type\0Text/Event-Stream; charset=utf-8",
		    plain[] = "content-type\0text/plain";

	assert_true(
	    http_is_event_stream(&(struct http_response){ .headers = { stream, sizeof(stream) } }));
	assert_false(
	    http_is_event_stream(&(struct http_response){ .headers = { plain, sizeof(plain) } }));
	assert_false(http_is_event_stream(&(struct http_response){ 0 }));
}

static void
test_urls(void **state UNUSED)
{
	static const char *const origins[][2] = {
		{ "HTTPS://Example.COM/a|b?{c}", "https://example.com:443" },
		{ "http://0x7f.1:8/", "http://127.0.0.1:8" },
		{ "http://127.0.0.1@example.com", "http://example.com:80" },
		{ "http://[::1]:0", "http://[::1]:0" },
		{ "http://a\\@b/" },
		{ "http://%6cocalhost/" },
		{ "http://a/b c" },
		{ "http:///a" },
		{ "http:/a" },
		{ "http://u:p%40ss@a/%20\\", "http://a:80" },
		{ "http://[::1%25lo]/" },
		{ "http://é/" },
		{ "http://a/?b\tc" },
		{ "http://a:65536" },
		{ "http://a/\r\n" },
		{ "file://a/b" },
		{ "localhost:80" },
	};
	static const char *const references[][2] = {
		{ "/m?s=1", "http://h/m?s=1" },
		{ "m", "http://h/a/b/m" },
		{ "./../m", "http://h/a/m" },
		{ "../../../m", "http://h/m" },
		{ ".", "http://h/a/b/" },
		{ "..?s=/../1", "http://h/a/?s=/../1" },
		{ "c/./../m", "http://h/a/b/m" },
		{ "/a//../..m/.n", "http://h/a/..m/.n" },
		{ "//h/a/../m", "http://h/m" },
		{ "", "http://h/a/b/sse?x=/y" },
		{ "#f", "http://h/a/b/sse?x=/y#f" },
		{ "?s=a:b", "http://h/a/b/sse?s=a:b" },
		{ "http://H:80/m", "http://H:80/m" },
		{ "//other/m" },
		{ "https://h/m" },
		{ "http://h:81/m" },
	};
	struct url url;
	struct error err;

	for (size_t i = 0; i < COUNT_OF(origins); i++) {
		char *origin = url_parse(origins[i][0], &url, &err) == 0 ? url_origin(&url) : NULL;
		assert_string_equal(origin ? origin : "", origins[i][1] ? origins[i][1] : "");
		free(origin);
	}
	for (size_t i = 0; i < COUNT_OF(references); i++) {
		char *joined = url_resolve_within_origin("http://h/a/b/sse?x=/y", references[i][0]);
		assert_string_equal(joined ? joined : "", references[i][1] ? references[i][1] : "");
		free(joined);
	}
}

#define WITH_SERVER(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int
main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_SERVER(test_a_request_arrives_as_written_and_its_connection_is_kept),
		WITH_SERVER(test_a_request_inherits_nothing_from_the_one_before),
		WITH_SERVER(test_only_a_valid_http_url_is_fetched),
		WITH_SERVER(test_the_last_of_a_repeated_header_counts),
		WITH_SERVER(test_a_request_is_never_sent_twice),
		WITH_SERVER(test_a_server_that_has_gone_got_nothing),
		WITH_SERVER(test_asking_to_close_takes_a_connection_for_that_request_alone),
		WITH_SERVER(test_its_sockets_are_close_on_exec),
		WITH_SERVER(test_only_a_whole_reply_is_complete),
		WITH_SERVER(test_limits),
		cmocka_unit_test(test_a_media_type_has_no_case),
		cmocka_unit_test(test_urls),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
