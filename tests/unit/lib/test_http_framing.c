/* The limit on a request's framing, however its bytes are cut. */
#include <string.h>
#include <sys/param.h>

#include "lib/buf.h"
#include "lib/http/framing.h"
#include "tests/unit/unit.h"

#define HEAD "POST / HTTP/1.1\r\ntransfer-ENCODING: chunked\r\n\r\n"

static unsigned seed = 2026;

static size_t
draw(size_t bound)
{
	return (size_t)rand_r(&seed) % bound;
}

static int
state_after(struct buf *request)
{
	struct http_framing framing = { 0 };

	for (size_t at = 0, step; at < request->length; at += step) {
		size_t most = draw(2) ? 4 : 4096;

		step = 1 + draw(MIN(request->length - at, most));
		http_framing_feed(&framing, request->data + at, step);
	}
	return framing.state;
}

/* Returns where the data of the last chunk starts. */
static size_t
add_chunks(struct buf *request)
{
	size_t start = 0;

	for (size_t count = 1 + draw(20); count > 0; count--) {
		size_t size = 1 + draw(300);

		buf_printf(request, "%0*zx%s\r\n", (int)draw(9), size, draw(2) ? ";a=b" : "");
		start = request->length;
		while (size-- > 0)
			buf_putc(request, "0f;\r\n "[draw(6)]);
		buf_puts(request, "\r\n");
	}
	return start;
}

static void
test_a_request_ends_at_its_end_and_its_data_is_unchanged(void **state UNUSED)
{
	for (int round = 0; round < 500; round++) {
		struct buf request = { 0 };

		buf_puts(&request, HEAD);
		size_t start = add_chunks(&request);
		buf_puts(&request, draw(2) ? "0\r\n" : "0\r\nName: a;b\r\n");
		char *data = xstrdup(request.data + start);

		assert_int_equal(state_after(&request), FRAMING_TRAILER);
		assert_string_equal(request.data + start, data);
		buf_puts(&request, "\r\nthe next request");
		assert_int_equal(state_after(&request), FRAMING_DONE);
		buf_free(&request);
		free(data);
	}
}

static void
test_framing_without_end_is_refused(void **state UNUSED)
{
	static const char *const fillers[] = { "0", "\r\n", "\n", ";x", " " };

	for (int round = 0; round < 50; round++) {
		const char *filler = fillers[draw(COUNT_OF(fillers))];
		struct buf request = { 0 };

		buf_puts(&request, HEAD);
		add_chunks(&request);
		for (size_t end = request.length + HTTP_MAX_HEADER_BYTES; request.length <= end;)
			buf_puts(&request, filler);
		assert_int_equal(state_after(&request), FRAMING_REFUSED);
		buf_free(&request);
	}
}

static void
test_a_body_that_is_not_in_chunks_is_unchanged(void **state UNUSED)
{
	struct buf request = { 0 };

	buf_puts(
	    &request, "POST / HTTP/1.1\r\nTransfer-Encoding: identity\r\n\r\n{\"a\": \"b; c\"}");
	state_after(&request);
	assert_non_null(strstr(request.data, "b; c"));
	buf_free(&request);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_request_ends_at_its_end_and_its_data_is_unchanged),
		cmocka_unit_test(test_framing_without_end_is_refused),
		cmocka_unit_test(test_a_body_that_is_not_in_chunks_is_unchanged),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
