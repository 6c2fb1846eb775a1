#include <stdio.h>
#include <string.h>

#include "lib/format/diff.h"
#include "tests/unit/dice.h"
#include "tests/unit/unit.h"

static char *
diff_of(const char *before, const char *after, size_t max)
{
	const struct buf old = { (char *)before, strlen(before) },
			 new = { (char *)after, strlen(after) };
	struct buf out = { 0 };

	diff_unified(&out, &old, &new, max);
	return buf_take(&out);
}

static void
expect_diff(const char *before, const char *after, const char *expected)
{
	char *diff = diff_of(before, after, KIB(1));

	assert_string_equal(diff, expected);
	free(diff);
}

static size_t
line_length(const char *text)
{
	size_t length = strcspn(text, "\n");

	return length + (text[length] == '\n');
}

/* Applies a diff as patch(1) would, checking each line that it quotes. */
static char *
patched(const char *before, const char *diff)
{
	struct buf out = { 0 };
	long line = 0;

	for (; *diff != '\0'; diff += line_length(diff)) {
		size_t length = line_length(diff) - 1;

		if (*diff == '@') {
			char *rest;
			long start = strtol(diff + strlen("@@ -"), &rest, 10);

			for (start -= strtol(rest + 1, NULL, 10) > 0; line < start; line++) {
				buf_append(&out, before, line_length(before));
				before += line_length(before);
			}
			assert_int_equal(line, start);
			continue;
		}
		length -= diff[length + 1] == '\\';
		if (*diff == ' ' || *diff == '+')
			buf_append(&out, diff + 1, length);
		if (*diff == ' ' || *diff == '-') {
			assert_int_equal(line_length(before), length);
			assert_memory_equal(before, diff + 1, length);
			before += length;
			line++;
		}
	}
	buf_puts(&out, before);
	return buf_take(&out);
}

static void
shows_changes_with_context(void **state UNUSED)
{
	expect_diff("a\n", "a\n", "");
	expect_diff("", "a\n", "@@ -0,0 +1,1 @@\n+a\n");
	expect_diff("a", "a\n", "@@ -1,1 +1,1 @@\n-a\n\\ No newline at end of file\n+a\n");
	expect_diff("x\n1\n2\n3\n4\n5\n6\n7\nx\n", "y\n1\n2\n3\n4\n5\n6\n7\ny\n",
	    "@@ -1,4 +1,4 @@\n-x\n+y\n 1\n 2\n 3\n@@ -6,4 +6,4 @@\n 5\n 6\n 7\n-x\n+y\n");
}

static void
says_what_it_leaves_out(void **state UNUSED)
{
	char *diff = diff_of("", "first line\nsecond\nthird\n", 21);

	assert_string_equal(diff,
	    "@@ -0,0 +1,3 @@\n+first[… 6 more bytes on this line]\n[… 2 more lines of the diff are left out]\n");
	free(diff);
}

static void
expect_round_trip(struct buf *before, struct buf *after)
{
	char *diff = diff_of(buf_text(before), buf_text(after), MIB(8));
	char *result = patched(buf_text(before), diff);

	assert_string_equal(result, buf_text(after));
	free(result);
	free(diff);
	buf_free(before);
	buf_free(after);
}

static void
any_diff_turns_the_old_into_the_new(void **state UNUSED)
{
	static const char *const pieces[] = { "a\n", "a\n", "a\n", "a\n", "b\n", "\n", "é", "-\r\n",
		NULL };

	for (int i = 0; i < 20000; i++) {
		struct buf before = { 0 }, after = { 0 };

		roll_text(&before, pieces, 40);
		roll_text(&after, pieces, 40);
		expect_round_trip(&before, &after);
	}
}

static void
stays_right_when_it_gives_up_on_the_fewest_changes(void **state UNUSED)
{
	struct buf before = { 0 }, after = { 0 };

	for (int i = 0; i < 20000; i++) {
		buf_printf(&before, "%d\n", i);
		buf_printf(&after, "%d\n", i % 3 == 1 ? -i : i);
	}
	expect_round_trip(&before, &after);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(shows_changes_with_context),
		cmocka_unit_test(says_what_it_leaves_out),
		cmocka_unit_test(any_diff_turns_the_old_into_the_new),
		cmocka_unit_test(stays_right_when_it_gives_up_on_the_fewest_changes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
