#include <string.h>

#include "hub/audit/redact.h"
#include "lib/http/sse.h"
#include "lib/text.h"
#include "tests/unit/dice.h"
#include "tests/unit/unit.h"

static const char *const awkward[] = { "a", " ", "é", "€", "😀", "\xff", "\xc3", "\xe2\x82",
	"\xed\xa0\x80", "\xc0\xaf", "\n", "\033", "\xc2\x9b", "\xe2\x80\x8b", NULL };

static void
any_bytes_become_valid_or_printable(void **state UNUSED)
{
	for (int round = 0; round < 5000; round++) {
		struct buf bytes = { 0 }, repaired = { 0 }, escaped = { 0 };

		roll_text(&bytes, awkward, 12);
		utf8_repair(&repaired, bytes.data, bytes.length);
		text_escape(&escaped, bytes.data, bytes.length);
		json_t *accepted = json_stringn(buf_text(&repaired), repaired.length);
		assert_non_null(accepted);
		json_decref(accepted);
		assert_true(text_is_printable(buf_text(&escaped)));
		assert_int_equal(utf8_valid(bytes.data, bytes.length),
		    text_equal(bytes.data, buf_text(&repaired)));

		size_t max = roll(repaired.length + 1),
		       cut = utf8_cut(buf_text(&repaired), repaired.length, max);
		assert_true(cut <= max && cut + 3 >= max && utf8_valid(buf_text(&repaired), cut));
		buf_free(&bytes);
		buf_free(&repaired);
		buf_free(&escaped);
	}
}

static void
events_survive_any_line_end_and_chunking(void **state UNUSED)
{
	static const char *const ends[] = { "\n", "\r\n", "\r" };
	static const char *const pieces[] = { "x", ":", " ", "é", "data", NULL };

	for (int round = 0; round < 2000; round++) {
		struct buf wire = { 0 }, sent = { 0 }, read = { 0 }, input = { 0 };
		struct sse_reader reader = { 0 };
		const char *end = ends[roll(COUNT_OF(ends))];

		buf_puts(&wire, roll(2) ? "\xef\xbb\xbf" : "");
		for (size_t events = roll(5); events > 0; events--) {
			buf_printf(&wire, "event:e%zu%s: note%s", events, end, end);
			buf_printf(&sent, "e%zu=", events);
			for (size_t lines = 1 + roll(3); lines > 0; lines--) {
				struct buf line = { 0 };
				roll_text(&line, pieces, 4);
				buf_printf(&wire, "data: %s%s", line.data, end);
				buf_printf(&sent, "%s%s", line.data, lines > 1 ? "\n" : "|");
				buf_free(&line);
			}
			buf_puts(&wire, end);
		}
		for (size_t at = 0, size; at < wire.length; at += size) {
			size = 1 + roll(wire.length - at < 9 ? wire.length - at : 9);
			buf_append(&input, wire.data + at, size);
			while (sse_next(&reader, &input, KIB(1)))
				buf_printf(&read, "%s=%s|", buf_text(&reader.name),
				    buf_text(&reader.data));
		}
		assert_string_equal(buf_text(&read), buf_text(&sent));
		sse_clear(&reader);
		buf_free(&wire);
		buf_free(&sent);
		buf_free(&read);
		buf_free(&input);
	}
}

static void
secrets_are_masked_but_never_a_command(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "GITHUB_TOKEN=abc make", "GITHUB_TOKEN=*** make" },
		{ "export DB_PASSWORD='two words'; ls", "export DB_PASSWORD='***'; ls" },
		{ "tool --api-key abc --verbose", "tool --api-key *** --verbose" },
		{ "curl -H 'Authorization: Basic YWJjZA==' x",
		    "curl -H 'Authorization: Basic ***' x" },
		{ "curl -u me:abc x", "curl -u me:*** x" },
		{ "curl -d '{\"password\": \"a b\"}'", "curl -d '{\"password\": \"***\"}'" },
		{ "psql postgres://me:abc@db/x", "psql postgres://me:***@db/x" },
		{ "echo ghp_0123456789abcdefghij", "echo ghp_***" },
		{ "TOKEN=x;make", "TOKEN=***;make" },
		{ "TOKEN=$(make)", "TOKEN=$(make)" },
		{ "SECRET=\"a `make`\"", "SECRET=\"***`make`\"" },
		{ "echo 'token='; make; echo ''", "echo 'token='; make; echo ''" },
		{ "grep -rn password src/token.c", "grep -rn password src/token.c" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		json_t *masked = redact_secrets(cases[i][0], strlen(cases[i][0]));
		assert_string_equal(json_string_value(masked), cases[i][1]);
		json_decref(masked);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_bytes_become_valid_or_printable),
		cmocka_unit_test(events_survive_any_line_end_and_chunking),
		cmocka_unit_test(secrets_are_masked_but_never_a_command),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
