#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "lib/http_reader.h"
#include "tests/unit/dice.h"

#define OK "HTTP/1.1 200 OK\r\n"
#define CHUNKED OK "Transfer-Encoding: chunked\r\n\r\n"

static void
on_header(void *seen, const char *line UNUSED, size_t length UNUSED)
{
	buf_putc(seen, '.');
}

static void
on_head_done(void *seen, int status)
{
	buf_printf(seen, "%d:", status);
}

static void
on_body(void *seen, const char *bytes, size_t length)
{
	buf_append(seen, bytes, length);
}

/* A dot for each header, the status, the body, and how it ended, read in pieces up to `step`. */
static char *
outline(const char *reply, size_t step)
{
	struct buf seen = { 0 };
	struct http_reader reader = { on_header, on_head_done, on_body, &seen };

	for (size_t left = strlen(reply), size; left > 0; left -= size, reply += size) {
		size = step >= left ? left : 1 + roll(step);
		http_reader_feed(&reader, reply, size);
	}
	http_reader_end(&reader);
	if (reader.state == HTTP_READER_DONE)
		buf_puts(&seen, reader.reusable ? " keep" : " close");
	else
		buf_puts(&seen, reader.state == HTTP_READER_MALFORMED ? " malformed" : " cut");
	http_reader_clear(&reader);
	return buf_take(&seen);
}

static void
test_framing(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ OK "content-LENGTH:\t2 \r\n\r\nhi", ".200:hi keep" },
		{ "HTTP/1.1 404\nContent-Length: 0\n\n", ".404: keep" },
		{ "HTTP/1.1 204 No Content\r\n\r\n", "204: keep" },
		{ "HTTP/1.1 100 Continue\r\nA: b\r\n\r\n" OK "Content-Length: 1\r\n\r\nx",
		    ".200:x keep" },
		{ CHUNKED "2;a=b\r\nhi\r\nA\r\n0123456\r\n9\r\n0\r\nTrailer: x\r\n\r\n",
		    ".200:hi0123456\r\n9 keep" },
		{ OK "\r\nuntil the end", "200:until the end close" },
		{ OK "Connection: Close\r\nContent-Length: 0\r\n\r\n", "..200: close" },
		{ "HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n", ".200: close" },
		{ OK "Content-Length: 1\r\n\r\nx" OK, ".200:x close" },
		{ "HTTP/1.1 204\r\nContent-Length: 0\r\n\r\n", ".204: keep" },
		{ "HTTP/1.1 204\r\nContent-Length: 2\r\n\r\n", ".204: close" },
		{ "HTTP/1.1 204\r\nTransfer-Encoding: chunked\r\n\r\n", ".204: close" },
		{ "\r\n" OK "Content-Length: 1\r\n\r\nx", ".200:x keep" },
		{ "HTTP/1.1  200  OK\r\n\r\nx", "200:x close" },
		{ OK "A: b\r\n c: d\r\n \r\nContent-Length: 1\r\n\r\nx", "..200:x keep" },
		{ OK "Content-Length: 2, 2\r\n\r\nhi", ".200:hi keep" },
		{ OK "Content-Length: 00000000000000000002\r\n\r\nhi", ".200:hi keep" },
		{ OK "Transfer-Encoding: identity\r\n\r\nhi", ".200:hi close" },
		{ OK "Transfer-Encoding: identity, Chunked,chunked\r\n\r\n1\r\nx\r\n0\r\n\r\n",
		    ".200:x keep" },
		{ OK "Transfer-Encoding: gzip, chunked\r\n\r\n", " malformed" },
		{ OK "Content-Length: 2, 3\r\n\r\n", " malformed" },
		{ OK "Content-Length: 2x\r\n\r\n", " malformed" },
		{ OK "Content-Length:\r\n\r\n", " malformed" },
		{ OK "Content-Length: 3\r\n\r\nhi", ".200:hi cut" },
		{ CHUNKED "2\r\nhi\r\n", ".200:hi cut" },
		{ CHUNKED "2\r\nhigh\r\n", ".200:hi malformed" },
		{ CHUNKED "-2\r\nhi\r\n", ".200: malformed" },
		{ OK "Content-Length: -1\r\n\r\n", " malformed" },
		{ OK "Content-Length: 99999999999999999999\r\n\r\n", " malformed" },
		{ OK "Content-Length: 1\r\nContent-Length: 2\r\n\r\n", ". malformed" },
		{ OK "Transfer-Encoding: gzip\r\n\r\n", " malformed" },
		{ "SSH-2.0-OpenSSH\r\n", " malformed" },
		{ "HTTP/1.1 20\r\n", " malformed" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		char *seen = outline(cases[i][0], SIZE_MAX);
		assert_string_equal(seen, cases[i][1]);
		free(seen);
	}
}

static void
test_an_endless_head_is_refused(void **state UNUSED)
{
	struct buf reply = { 0 };

	while (reply.length <= HTTP_READER_MAX_HEAD_BYTES)
		buf_puts(&reply, "HTTP/1.1 100 Continue\r\n\r\n");
	char *seen = outline(reply.data, 1000);
	assert_string_equal(seen, " malformed");
	free(seen);
	buf_free(&reply);
}

static void
test_where_the_bytes_are_split_makes_no_difference(void **state UNUSED)
{
	static const char *const heads[] = { OK, CHUNKED, OK "Content-Length: 5\r\n", "" };
	static const char *const pieces[] = { "\r\n", "\r\n", "\n", "2\r\nab\r\n", "0\r\n\r\n", "1",
		"x", "A: b\r\n", "Connection: close\r\n", OK, NULL };

	for (int round = 0; round < 20000; round++) {
		struct buf reply = { 0 };
		buf_puts(&reply, heads[roll(COUNT_OF(heads))]);
		roll_text(&reply, pieces, 8);
		char *whole = outline(reply.data, SIZE_MAX), *split = outline(reply.data, 4);
		assert_string_equal(whole, split);
		free(whole);
		free(split);
		buf_free(&reply);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_framing),
		cmocka_unit_test(test_an_endless_head_is_refused),
		cmocka_unit_test(test_where_the_bytes_are_split_makes_no_difference),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
