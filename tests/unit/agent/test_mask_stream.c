/* Every secret here is made up. */
/* NOLINTBEGIN(bugprone-suspicious-missing-comma): the cases are put together from macros */
#include <string.h>
#include <sys/param.h>

#include "agent/mask/sources.h"
#include "agent/mask/stream.h"
#include "tests/unit/dice.h"
#include "tests/unit/unit.h"

#define KNOWN "q7Zr2LmX9vKp4TnW8sYb3HdF"
#define FORMED "Xk3Vb8Nq1Zt6Rw4Yc9Jm2Hs7Ld5Pg0Fa3Ue8"
#define KEY_LINE "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
#define KEY_TAIL "Zq9w=="

static int
set_up(void **state)
{
	*state = masker_new();
	sources_add_variable(masker_values(*state), "DEPLOY_TOKEN", KNOWN);
	return 0;
}

static int
tear_down(void **state)
{
	masker_free(*state);
	return 0;
}

/* In pieces of up to `max` bytes; or in one, for 0. */
static struct buf
streamed(struct masker *masker, const struct buf *text, size_t max)
{
	struct mask_stream stream = { 0 };
	struct buf out = { 0 };

	for (size_t at = 0, length; at < text->length; at += length) {
		length = max > 0 ? 1 + roll(max) : text->length;
		length = MIN(length, text->length - at);
		mask_stream_add(&stream, text->data + at, length);
		mask_stream_release(&stream, masker, MASK_LINES, &out);
		assert_in_range(stream.bytes.length - stream.passed, 0, KIB(64));
	}
	mask_stream_release(&stream, masker, MASK_ALL, &out);
	mask_stream_clear(&stream);
	return out;
}

static void
expect_no_secret(const struct buf *out)
{
	static const char *const secrets[] = { KNOWN, FORMED, KEY_LINE, KEY_TAIL };

	for (size_t i = 0; i < COUNT_OF(secrets); i++) {
		assert_null(memmem(buf_text(out), out->length, secrets[i], 5));
		assert_null(memmem(buf_text(out), out->length, strchr(secrets[i], '\0') - 5, 5));
	}
}

static void
any_pieces_give_the_same_result(void **state)
{
	static const char *const pieces[] = { "\n", "\r\n", " ", "plain words ", "é", "\xff",
		"\xc3 ", "\x1b[31m", " " KNOWN " ", " ghp_" FORMED " ",
		"\nAuthorization: Bearer " FORMED "\n",
		"\n-----BEGIN PRIVATE KEY-----\n" KEY_LINE "\n" KEY_LINE "\n" KEY_TAIL
		"\n-----END PRIVATE KEY-----\n",
		NULL };

	for (int round = 0; round < 300; round++) {
		struct buf text = { 0 };

		roll_text(&text, pieces, 25);
		struct buf whole = streamed(*state, &text, 0);
		struct buf cut = streamed(*state, &text, round % 3 == 0 ? 1 : 40);

		assert_string_equal(buf_text(&cut), buf_text(&whole));
		expect_no_secret(&cut);
		buf_free(&cut);
		buf_free(&whole);
		buf_free(&text);
	}
}

static void
an_endless_line_is_not_cut_inside_a_secret(void **state)
{
	struct buf text = { 0 };

	while (text.length < KIB(600))
		buf_puts(&text, KNOWN ",");
	struct buf whole = streamed(*state, &text, 0), cut = streamed(*state, &text, KIB(16));

	expect_no_secret(&cut);
	assert_string_equal(cut.data, whole.data);
	buf_free(&cut);
	buf_free(&whole);
	buf_free(&text);
}

static void
other_bytes_stay_as_they_are(void **state)
{
	struct buf bytes = { 0 };

	while (bytes.length < KIB(512))
		buf_putc(&bytes, (char)roll(256));
	buf_puts(&bytes, "\xff://k:Zq9wXk3V@h\xff");
	struct buf out = streamed(*state, &bytes, KIB(16));

	assert_int_equal(out.length, bytes.length);
	assert_memory_equal(out.data, bytes.data, bytes.length);
	buf_free(&out);
	buf_free(&bytes);
}

static void
a_pause_shows_a_prompt_but_not_half_a_secret(void **state)
{
	static const char *const cases[][2] = {
		{ "Name: ", "Name: " },
		{ "Overwrite file_1.txt?", "Overwrite file_1.txt?" },
		{ "Go on [y/N]", "Go on [y/N]" },
		{ "Working...", "Working..." },
		{ "the key is q7Zr2LmX9vKp", "the key is " },
		{ "token=ghp_", "" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct mask_stream stream = { 0 };
		struct buf out = { 0 };

		mask_stream_add(&stream, cases[i][0], strlen(cases[i][0]));
		mask_stream_release(&stream, *state, MASK_WORDS, &out);
		assert_string_equal(buf_text(&out), cases[i][1]);
		mask_stream_clear(&stream);
		buf_free(&out);
	}
}

static void
the_rest_of_a_secret_is_masked_after_its_start_went_on(void **state)
{
	struct mask_stream stream = { 0 };
	struct buf out = { 0 };

	for (size_t at = 0; at < strlen(KNOWN); at += 12) {
		mask_stream_add(&stream, &KNOWN[at], 12);
		mask_stream_release(&stream, *state, MASK_ALL, &out);
	}
	assert_true(stream.has_masked);
	assert_null(strstr(out.data, &KNOWN[12]));
	mask_stream_clear(&stream);
	buf_free(&out);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_pieces_give_the_same_result),
		cmocka_unit_test(an_endless_line_is_not_cut_inside_a_secret),
		cmocka_unit_test(other_bytes_stay_as_they_are),
		cmocka_unit_test(a_pause_shows_a_prompt_but_not_half_a_secret),
		cmocka_unit_test(the_rest_of_a_secret_is_masked_after_its_start_went_on),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
/* NOLINTEND(bugprone-suspicious-missing-comma) */
