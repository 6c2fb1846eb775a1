#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "lib/format/json.h"
#include "lib/json_read.h"
#include "lib/text.h"
#include "tests/unit/dice.h"

static const char *const characters[] = { "a", "b", " ", "plain text", "é", "😀", "\x7f", "/", "\\n",
	"\\b\\f\\r\\t", "\\\"", "\\\\", "\\/", "\\u0061", "\\u001f", "\\u20AC", "\\uffff",
	"\\ud83d\\ude00", NULL };
static const char *const scalars[] = { "0", "-0", "7", "-12", "123456789012345678",
	"9223372036854775807", "0.1", "-1.5e-7", "1E300", "true", "false", "null", NULL };
static const char *const damage[] = { "", "\"", "\\", ",", ":", "[", "]", "{", "}", "0", "-", ".",
	"e", "+", "99999999999999999999", "\n", "\f", "\x01", "\xff", "\xed\xa0\x80", "\\u0000",
	"\\ud800", "\\udc00", "\\u12", "\\x", "tru", "\"a\":1,", NULL };

static void
roll_string(struct buf *text)
{
	buf_putc(text, '"');
	roll_text(text, characters, roll(200) == 0 ? 4000 : 4);
	buf_putc(text, '"');
}

static void
roll_value(struct buf *text, int depth)
{
	size_t kind = roll(depth < 4 ? 4 : 2);

	buf_puts(text, roll(8) == 0 ? " \r\n\t" : "");
	if (kind == 0) {
		buf_puts(text, scalars[roll(COUNT_OF(scalars) - 1)]);
	} else if (kind == 1) {
		roll_string(text);
	} else {
		buf_putc(text, kind == 2 ? '[' : '{');
		for (size_t left = roll(4); left > 0; left--) {
			if (kind == 3) {
				roll_string(text);
				buf_putc(text, ':');
			}
			roll_value(text, depth + 1);
			buf_puts(text, left > 1 ? "," : "");
		}
		buf_putc(text, kind == 2 ? ']' : '}');
	}
}

/* Returns whether it is valid. The copy ends with its last byte, so that ASan sees an overrun. */
static bool
agrees_with_jansson(const struct buf *text)
{
	char *bytes = memcpy(xmalloc(text->length), buf_text(text), text->length);
	json_t *ours = json_read_quickly(bytes, text->length);
	json_t *theirs = json_loadb(
	    bytes, text->length, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, NULL);

	if ((ours == NULL) != (theirs == NULL))
		fail_msg("only one of them takes %s", buf_text(text));
	free(bytes);
	if (theirs == NULL)
		return false;
	char *written = json_format(ours);
	char *dumped = json_dumps(theirs, JSON_COMPACT | JSON_ENCODE_ANY);

	assert_true(json_equal(ours, theirs));
	json_t *again = json_loads(written, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
	assert_true(json_equal(again, theirs));
	if (strpbrk(dumped, ".e") == NULL)
		assert_string_equal(written, dumped);
	json_decref(again);
	free(written);
	free(dumped);
	json_decref(ours);
	json_decref(theirs);
	return true;
}

static void
reading_and_writing_agree_with_jansson(void **state UNUSED)
{
	int rounds = 20000, valid = 0, valid_after_damage = 0;

	for (int round = 0; round < rounds; round++) {
		struct buf text = { 0 }, damaged = { 0 };

		roll_value(&text, 0);
		valid += agrees_with_jansson(&text);
		size_t cut = roll(text.length), resume = roll(4) == 0 ? text.length : cut + roll(2);
		buf_append(&damaged, text.data, cut);
		roll_text(&damaged, damage, 2);
		buf_puts(&damaged, text.data + resume);
		valid_after_damage += agrees_with_jansson(&damaged);
		buf_free(&text);
		buf_free(&damaged);
	}
	assert_in_range(valid, rounds / 2, rounds);
	assert_in_range(valid_after_damage, rounds / 20, rounds / 2);
}

static void
what_is_left_to_jansson_is_still_read(void **state UNUSED)
{
	char deep[200];
	struct error err;

	memset(deep, '[', 100);
	memset(deep + 100, ']', 100);
	assert_null(json_read_quickly(deep, sizeof(deep)));
	json_t *value = json_parse(deep, sizeof(deep), &err);
	assert_non_null(value);
	json_decref(value);
	assert_null(json_read_quickly("1\0", 2));
}

static void
malformed_text_is_never_written(void **state UNUSED)
{
	json_t *value = json_string_nocheck("a\xff");
	char *text = json_format(value);

	assert_string_equal(text, "\"a\xef\xbf\xbd\"");
	free(text);
	json_decref(value);
}

static void
numbers_are_passed_on_as_they_came(void **state UNUSED)
{
	static const char numbers[] = "[0.1,5.2,1.0,0.30000000000000004,1e300,1766665528.123456]";
	json_t *value = json_loads(numbers, 0, NULL);
	char *text = json_format(value);

	assert_string_equal(text, numbers);
	free(text);
	json_decref(value);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reading_and_writing_agree_with_jansson),
		cmocka_unit_test(what_is_left_to_jansson_is_still_read),
		cmocka_unit_test(malformed_text_is_never_written),
		cmocka_unit_test(numbers_are_passed_on_as_they_came),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
