/* When the reader of a stream is cut off. */
#include <event2/event.h>

#include "lib/http/client.h"
#include "lib/http/server.h"
#include "lib/loop.h"
#include "tests/unit/unit.h"

struct burst {
	size_t event_bytes, total_bytes;
	struct event_base *base;
	bool arrived;
};

/* All in one turn of the loop, in which the reader cannot read. */
static void
on_request(struct http_request *request, void *arg)
{
	const struct burst *burst = arg;
	char *event = xcalloc(burst->event_bytes, 1);

	http_stream_start(request);
	for (size_t sent = 0; sent < burst->total_bytes; sent += burst->event_bytes)
		http_stream_write(request, event, burst->event_bytes);
	http_stream_end(request);
	free(event);
}

static void
on_done(struct http_response *response, void *arg)
{
	struct burst *burst = arg;

	burst->arrived = response->ending == HTTP_COMPLETE;
	if (burst->arrived)
		assert_int_equal(response->body.length, burst->total_bytes);
	event_base_loopbreak(burst->base);
}

static bool
arrives(size_t event_bytes, size_t total_bytes)
{
	struct burst burst = { event_bytes, total_bytes, loop_new() };
	struct http_server *server = http_server_new(burst.base, on_request, &burst);
	struct http_client *client = http_client_new(burst.base);
	struct error err;
	char *url =
	    xasprintf("http://127.0.0.1:%d", http_server_listen(server, "127.0.0.1", 0, &err));

	http_fetch_start(client, &(struct http_options){ .url = url, .max_bytes = total_bytes },
	    on_done, &burst);
	event_base_dispatch(burst.base);
	http_client_free(client);
	http_server_free(server);
	event_base_free(burst.base);
	free(url);
	return burst.arrived;
}

static void
test_what_the_socket_would_take_is_not_lag(void **state UNUSED)
{
	assert_true(arrives(256, MIB(1) + KIB(32)));
	assert_true(arrives(KIB(16), MIB(1) + KIB(32)));
}

static void
test_large_events_have_more_room_and_it_ends_too(void **state UNUSED)
{
	assert_false(arrives(KIB(16), MIB(48)));
	assert_true(arrives(MIB(1), MIB(48)));
	assert_false(arrives(MIB(1), MIB(112)));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_what_the_socket_would_take_is_not_lag),
		cmocka_unit_test(test_large_events_have_more_room_and_it_ends_too),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
