/* The limits of a growing buffer, and of the event reader that relies on them. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/buf.h"
#include "lib/http/sse.h"
#include "tests/unit/unit.h"

static void
nothing_is_appended_after_an_overflow(void **state UNUSED)
{
	struct buf buf = { .max = 4 };

	buf_puts(&buf, "abc");
	buf_puts(&buf, "de");
	buf_putc(&buf, 'f');
	assert_true(buf.overflowed);
	assert_string_equal(buf.data, "abc");

	buf_free(&buf);
	buf_printf(&buf, "%d", 1234);
	assert_false(buf.overflowed);
	buf_putc(&buf, '5');
	assert_true(buf.overflowed);
	buf_free(&buf);
}

static void
a_buffer_without_a_maximum_has_a_ceiling(void **state UNUSED)
{
	pid_t child = fork();
	int status;

	if (child == 0) {
		struct buf buf = { 0 };

		setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
		buf_reserve(&buf, BUF_CEILING_BYTES + 1);
		_exit(0);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
}

static void
an_event_that_is_too_large_is_dropped_alone(void **state UNUSED)
{
	struct sse_reader reader = { 0 };
	struct buf input = { 0 };

	buf_puts(&input, "event: big\ndata: 123\ndata: 45\ndata:\n\ndata: 12\ndata: 34\n\ndata");
	assert_true(sse_next(&reader, &input, 5));
	assert_string_equal(buf_text(&reader.name), "");
	assert_string_equal(reader.data.data, "12\n34");
	assert_false(sse_next(&reader, &input, 5));
	assert_string_equal(input.data, "data");
	sse_clear(&reader);
	buf_free(&input);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nothing_is_appended_after_an_overflow),
		cmocka_unit_test(a_buffer_without_a_maximum_has_a_ceiling),
		cmocka_unit_test(an_event_that_is_too_large_is_dropped_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
