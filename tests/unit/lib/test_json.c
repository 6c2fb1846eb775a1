#include <float.h>
#include <math.h>
#include <string.h>

#include "lib/format/json.h"
#include "tests/unit/dice.h"
#include "tests/unit/unit.h"

#define STRICT (JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL)

static const char *const plain_characters[] = { "a", "b", " ", "plain text", "é", "😀", "\x7f", "/",
	"\\n", "\\b\\f\\r\\t", "\\\"", "\\\\", "\\u001f", "\\u0000", "1e300", "0.0", ":", NULL };
static const char *const other_characters[] = { "\\/", "\\u0061", "\\u20AC", "\\uffff",
	"\\ud83d\\ude00", NULL };
static const char *const scalars[] = { "0", "-0", "7", "-12", "123456789012345678",
	"9223372036854775807", "0.1", "0.0", "1.0", "-1.5e-7", "1E300", "1e15",
	"1234567890123456.78", "2e300", "true", "false", "null", NULL };
static const char *const damage[] = { "", "\"", "\\", ",", ":", "[", "]", "{", "}", "0", "-", ".",
	"e", "+", "\n", "\f", "\x01", "\xff", "\xed\xa0\x80", "\\u0000", "\\ud800", "\\udc00",
	"\\u12", "\\x", "tru", "\"a\":1,", NULL };
static const char *const digits[] = { "0", "1", "5", "9", "000", "37", "999", NULL };

static json_t *
parse(const char *text)
{
	struct error err;
	json_t *value = json_parse(text, strlen(text), &err);

	if (value == NULL)
		fail_msg("%s: %s", text, err.message);
	return value;
}

/* Parses and formats; the caller frees. */
static char *
through(char *(*format)(const json_t *), const char *text)
{
	json_t *value = parse(text);
	char *formatted = format(value);

	json_decref(value);
	return formatted;
}

static void
assert_becomes(char *(*format)(const json_t *), const char *text, const char *expected)
{
	char *formatted = through(format, text);

	assert_string_equal(formatted, expected);
	free(formatted);
}

static void
roll_string(struct buf *text)
{
	buf_putc(text, '"');
	roll_text(text, plain_characters, roll(20) == 0 ? 800 : 4);
	roll_text(text, other_characters, 1);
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
				buf_puts(text, roll(2) ? ":" : " :");
			}
			roll_value(text, depth + 1);
			buf_puts(text, left > 1 ? "," : "");
		}
		buf_putc(text, kind == 2 ? ']' : '}');
	}
}

static void
assert_read_as(const char *text, json_t *expected)
{
	json_t *value = json_loads(text, STRICT, NULL);

	if (!json_equal(value, expected))
		fail_msg("changed into %s", text);
	json_decref(value);
}

/* Returns whether it is valid. The copy ends with its last byte, so that ASan sees an overrun. */
static bool
agrees_with_jansson(const struct buf *text)
{
	struct error err;
	json_error_t why;
	char *bytes = memcpy(xmalloc(text->length), buf_text(text), text->length);
	json_t *ours = json_parse(bytes, text->length, &err);
	json_t *theirs = json_loadb(bytes, text->length, STRICT, &why);

	free(bytes);
	if (theirs == NULL) {
		if (ours != NULL && json_error_code(&why) != json_error_numeric_overflow)
			fail_msg("only we take %s", buf_text(text));
		json_decref(ours);
		return false;
	}
	if (ours == NULL)
		fail_msg("only jansson takes %s", buf_text(text));
	char *written = json_format(ours);
	json_t *nested = json_stringify(ours), *again = parse(written);

	assert_read_as(written, theirs);
	assert_int_equal(json_format_length(ours), strlen(written));
	assert_string_equal(json_string_value(nested), written);
	assert_true(json_equal(again, ours));
	free(written);
	written = json_format(ours); /* now with its strings decoded */
	assert_read_as(written, theirs);
	free(written);
	json_decref(nested);
	json_decref(again);
	json_decref(ours);
	json_decref(theirs);
	return true;
}

static void
verbatim_values_change_neither_validity_nor_meaning(void **state UNUSED)
{
	int rounds = 10000, valid = 0, valid_after_damage = 0;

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

static char *
significant_digits(const char *number)
{
	struct buf kept = { 0 };

	for (const char *at = number + strspn(number, "-0."); strchr("eE", *at) == NULL; at++)
		if (*at != '.')
			buf_putc(&kept, *at);
	while (kept.length > 0 && kept.data[kept.length - 1] == '0')
		buf_truncate(&kept, kept.length - 1);
	return buf_take(&kept);
}

static void
assert_keeps_value(char *(*format)(const json_t *), const char *number)
{
	char *formatted = through(format, number);
	char *before = significant_digits(number), *after = significant_digits(formatted);

	if (strcmp(before, after) != 0 || strtold(number, NULL) != strtold(formatted, NULL) ||
	    strpbrk(formatted, ".eE") == NULL)
		fail_msg("%s became %s", number, formatted);
	free(before);
	free(after);
	free(formatted);
}

static void
any_number_keeps_its_value(void **state UNUSED)
{
	for (int round = 0; round < 20000; round++) {
		struct buf integer = { 0 };
		const char *sign = roll(2) ? "-" : "";
		int exponent = roll(4) == 0 ? (int)roll(900) - 450 : (int)roll(50) - 25;

		buf_printf(&integer, "%s%zu", sign, 1 + roll(9));
		roll_text(&integer, digits, 14);
		assert_becomes(json_format, integer.data, integer.data);
		assert_becomes(json_format_sorted, integer.data, integer.data);

		const char *mantissa = integer.data + strlen(sign);
		char *real = xasprintf("%se%d", integer.data, exponent);
		char *respelt = xasprintf(
		    "%s0.00%s0E%+d", sign, mantissa, exponent + 2 + (int)strlen(mantissa));
		char *nearby = xasprintf("%s1e%d", integer.data, exponent - 1);
		char *sorted = through(json_format_sorted, real),
		     *key = through(json_format_key, real);
		char *nearby_key = through(json_format_key, nearby);

		assert_keeps_value(json_format, real);
		assert_keeps_value(json_format, respelt);
		assert_keeps_value(json_format_sorted, real);
		assert_becomes(json_format_sorted, respelt, sorted);
		assert_becomes(json_format_key, respelt, key);
		assert_string_not_equal(key, nearby_key);
		free(nearby_key);
		free(key);
		free(sorted);
		free(nearby);
		free(respelt);
		free(real);
		buf_free(&integer);
	}
}

static void
numbers_are_passed_on_as_they_came(void **state UNUSED)
{
	static const char numbers[] =
	    "[0.1,5.2,1.0,0.30000000000000004,1e300,1766665528.123456,19.99,-0,-0.0,1e400,1e-400,"
	    "9223372036854775808,-9223372036854775809,1234567890123456.78,1e99999999999999999999]";

	assert_becomes(json_format, numbers, numbers);
	assert_becomes(json_format_sorted, "{\"b\":-0,\"a\":[19.990,1.00000000000000001e4]}",
	    "{\"a\":[19.99,10000.0000000000001],\"b\":0}");
}

static void
keys_are_those_of_stored_grants(void **state UNUSED)
{
	assert_becomes(json_format_key, "[19.99,5.0,-0,0.1234567890123456,1e300,1e15,1e-5]",
	    "[19.989999999999998,5.0,0,0.12345678901234559,1.0000000000000001e300,"
	    "1000000000000000.0,1.0000000000000001e-5]");
	assert_becomes(json_format_key, "19.989999999999998", "=19.989999999999998");
}

static void
a_verbatim_number_is_a_number_and_nothing_else(void **state UNUSED)
{
	json_t *object = parse("{\"big\":18446744073709551616,\"next\":18446744073709551617,"
			       "\"zero\":-0,\"huge\":-1e400}");
	json_t *big = json_object_get(object, "big"), *copy = json_deep_copy(big);

	assert_true(json_is_number(big));
	assert_false(json_is_string(big) || json_is_object(big) || json_starts_with(big, ""));
	assert_null(json_string_value(big));
	assert_int_equal(json_string_length(big), 0);
	assert_null(json_get_text(object, "big"));
	assert_string_equal(json_type_phrase(big), "a number");
	assert_true(json_get_number(object, "big", 0) == 0x1p64);
	assert_true(json_get_number(object, "huge", 0) == -DBL_MAX);
	assert_int_equal(json_get_integer(object, "big", 7), 7);
	assert_int_equal(json_get_integer(object, "zero", 7), 0);
	assert_true(json_equal(big, copy));
	assert_false(json_equal(big, json_object_get(object, "next")));
	json_decref(copy);
	json_decref(object);
}

/* An escape in lower case survives only in bytes that jansson did not print. */
static void
a_long_string_is_relayed_until_it_is_read(void **state UNUSED)
{
	char *text = xasprintf("\"Error: %2000s\\u001b\"", "");
	json_t *string = parse(text);

	assert_true(json_is_string(string) && !json_is_number(string));
	assert_true(json_starts_with(string, "Error: ") && !json_starts_with(string, "Fine"));
	char *relayed = json_format(string);
	assert_string_equal(relayed, text);
	assert_int_equal(json_string_length(string), 2008);
	assert_int_equal(json_string_value(string)[2007], 0x1b);
	assert_true(json_starts_with(string, "Error: "));
	free(relayed);
	json_decref(string);
	free(text);
}

static void
no_input_forges_a_verbatim_value(void **state UNUSED)
{
	static const char after_nul[] = "[1e400,1\0,1e15]", marked[] = "\"\xff\\u00001\"";
	static const char like_stand_ins[] =
	    "[1e400,1000000000000000.0,999999999999999.9,1e300,0.0,\"0.0\",1.0]";
	json_t *repaired = json_parse_lenient(marked, sizeof(marked) - 1);
	json_t *bytes = json_bytes("\xff\0"
				   "1",
	    3);
	struct error err;

	assert_true(json_is_string(repaired) && json_equal(repaired, bytes));
	assert_null(json_parse(marked, sizeof(marked) - 1, &err));
	assert_null(json_parse(after_nul, sizeof(after_nul) - 1, &err));
	assert_null(json_parse("1\0", 2, &err));
	assert_becomes(json_format, like_stand_ins, like_stand_ins);
	json_decref(repaired);
	json_decref(bytes);
}

static void
an_error_names_what_the_sender_wrote(void **state UNUSED)
{
	static const char text[] = "[18446744073709551617,1e2 1e3]";
	struct error err;

	assert_null(json_parse(text, sizeof(text) - 1, &err));
	assert_string_equal(
	    err.message, "invalid JSON at line 1, column 29: ']' expected near '1e3'");
}

static void
zero_has_one_spelling_whatever_its_exponent(void **state UNUSED)
{
	static const char zeros[] = "[0e99999999999999999999,0.00e-99999999999999999999]";

	assert_becomes(json_format_sorted, zeros, "[0.0,0.0]");
	assert_becomes(json_format_key, zeros, "[0.0,0.0]");
}

/* The release hashed what jansson prints. */
static void
any_double_has_the_key_of_the_release(void **state UNUSED)
{
	for (int round = 0; round < 20000; round++) {
		double scale = pow(10, (double)roll(round % 2 ? 600 : 50) - (round % 2 ? 300 : 25));
		json_t *real =
		    json_real(((double)roll(2000) - 1000) / (double)(1 + roll(8)) * scale);
		char *stored = json_dump_plain(real, JSON_ENCODE_ANY | JSON_REAL_PRECISION(17));
		char *sent = json_format(real);

		assert_becomes(json_format_key, sent, stored);
		free(sent);
		free(stored);
		json_decref(real);
	}
}

static void
only_the_lenient_parser_repairs(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "\"a\xff\"", "\"a\ufffd\"" },
		{ "\"\\ud83d\"", "\"\ufffd\"" },
		{ "\"\\uDE00\\ud83d\\ud83d\\ude00\\\\ud83d\"", "\"\ufffd\ufffd😀\\\\ud83d\"" },
		{ "{\"a\":1e400,\"a\":2e400,\"b\":3e400}", "{\"a\":2e400,\"b\":3e400}" },
	};
	struct error err;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		json_t *value = json_parse_lenient(cases[i][0], strlen(cases[i][0]));
		char *text = json_format(value);

		assert_string_equal(text, cases[i][1]);
		assert_null(json_parse(cases[i][0], strlen(cases[i][0]), &err));
		free(text);
		json_decref(value);
	}
}

static void
the_lenient_parser_keeps_to_the_limit_of_values(void **state UNUSED)
{
	struct buf text = { 0 };

	buf_puts(&text, "[\"\\ud83d\"");
	for (int i = 0; i < JSON_MAX_VALUES; i++)
		buf_puts(&text, ",0");
	buf_putc(&text, ']');
	assert_null(json_parse_lenient(text.data, text.length));
	buf_free(&text);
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

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(verbatim_values_change_neither_validity_nor_meaning),
		cmocka_unit_test(any_number_keeps_its_value),
		cmocka_unit_test(numbers_are_passed_on_as_they_came),
		cmocka_unit_test(keys_are_those_of_stored_grants),
		cmocka_unit_test(a_verbatim_number_is_a_number_and_nothing_else),
		cmocka_unit_test(a_long_string_is_relayed_until_it_is_read),
		cmocka_unit_test(no_input_forges_a_verbatim_value),
		cmocka_unit_test(an_error_names_what_the_sender_wrote),
		cmocka_unit_test(zero_has_one_spelling_whatever_its_exponent),
		cmocka_unit_test(any_double_has_the_key_of_the_release),
		cmocka_unit_test(only_the_lenient_parser_repairs),
		cmocka_unit_test(the_lenient_parser_keeps_to_the_limit_of_values),
		cmocka_unit_test(malformed_text_is_never_written),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
