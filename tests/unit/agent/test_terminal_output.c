#include <string.h>

#include "agent/terminal/vt/screen.h"
#include "agent/terminal/vt/transcript.h"
#include "lib/base64.h"
#include "lib/text.h"
#include "tests/unit/dice.h"
#include "tests/unit/unit.h"

static void
feed(struct transcript *transcript, const char *text)
{
	transcript_feed(transcript, text, strlen(text));
}

/* The transcript or the screen after `output`, which arrives `step` bytes at a time. */
static char *
render(const char *output, size_t step, bool as_screen)
{
	struct transcript *transcript = transcript_new();
	struct screen *screen = screen_new(10, 4);
	struct buf out = { 0 };

	for (size_t piece; (piece = strnlen(output, step)) > 0; output += piece) {
		transcript_feed(transcript, output, piece);
		screen_feed(screen, output, piece);
	}
	transcript_finish(transcript);
	if (as_screen)
		screen_render(screen, &out);
	else
		transcript_excerpt(transcript, 0, MIB(1), &out);
	screen_free(screen);
	transcript_free(transcript);
	return buf_take(&out);
}

static void
check_cases(const char *const (*cases)[2], size_t count, bool as_screen)
{
	for (size_t i = 0; i < count; i++) {
		char *text = render(cases[i][0], 1, as_screen);

		assert_string_equal(text, cases[i][1]);
		free(text);
	}
}

static void
test_transcript(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "a\r\n\r\n\tb", "a\n\n\tb" },
		{ "long line\rshort", "shortline" },
		{ "long line\r\033[Kshort\r\n", "short\n" },
		{ "é|\b/\b-", "é-" },
		{ "\033[1;38:2::1:2:3mx\033[m\033(B\033]8;;http://a\033\\y\033Pq\033\\", "xy" },
		{ "\033]0;never ended\r\nnext", "\nnext" },
		{ "a\033[3Cb\033[1GX", "X   b" },
		{ "one\033[2;1Htwo", "one\ntwo" },
		{ "\xc3(\xed\xa0\x80\xc2\x9b\xe2\x82", "\ufffd(\ufffd\ufffd" },
	};

	check_cases(cases, COUNT_OF(cases), false);
}

static void
test_screen(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "1\r\n2\r\n3\r\n4\r\n5", "2\n3\n4\n5" },
		{ "0123456789\r\n0123456789ab", "0123456789\n0123456789\nab" },
		{ "old\033[2J\033[2;3Hx\033[Ay", "   y\n  x" },
		{ "main\033[?1049h\033[Hother\033[?1049l!", "main!" },
		{ "1\r\n2\r\n3\r\n4\033[2;3r\033[3H\nx", "1\n3\nx\n4" },
		{ "1\r\n2\r\n3\033[2H\033[Lx\033[H\033M", "\n1\nx\n2" },
		{ "abcdef\033[2G\033[2P\033[@\033[4G\033[X", "a d f" },
		{ "日本e\u0301\033[7Gx", "日本e\u0301 x" },
		{ "\033(0lqk\033(Bq\033[2b", "┌─┐qqq" },
		{ "\033[5b\033[1;2;3;4;5;6;7;8;9;1;2;3;4;5;6;7;8;9mok\033[99999999999A", "ok" },
	};

	check_cases(cases, COUNT_OF(cases), true);
}

static void
test_any_output_cut_anywhere(void **state UNUSED)
{
	static const char *const pieces[] = { "a", "words ", "é", "日", "\u0301", "\xff", "\xe2",
		"\r", "\n", "\b", "\t", "\a", "\033", "\033[", "\033[", "\033[3", "\033]", "\033[?",
		"1049h", "7l", "4h", "2", "999", ";", "@", "A", "C", "G", "H", "J", "K", "L", "M",
		"P", "S", "T", "X", "Z", "b", "r", "u", NULL };

	for (int round = 0; round < 3000; round++) {
		struct buf output = { 0 };
		bool as_screen = round % 2;

		roll_text(&output, pieces, 200);
		char *whole = render(output.data, SIZE_MAX / 2, as_screen);
		char *cut = render(output.data, 1 + roll(5), as_screen);
		assert_string_equal(whole, cut);
		assert_true(utf8_valid(whole, strlen(whole)));
		assert_null(strpbrk(whole, "\033\r\b\a"));
		free(whole);
		free(cut);
		buf_free(&output);
	}
}

static void
test_published_text_never_changes(void **state UNUSED)
{
	struct transcript *transcript = transcript_new();
	struct buf out = { 0 };

	feed(transcript, "> ");
	transcript_publish(transcript);
	feed(transcript, "\r> 1");
	transcript_publish(transcript);
	feed(transcript, "\r= 2\r\n");
	transcript_excerpt(transcript, 0, 256, &out);
	assert_string_equal(out.data, "> 1\n= 2\n");
	buf_free(&out);
	transcript_free(transcript);
}

static void
test_excerpts_account_for_every_byte(void **state UNUSED)
{
	static const char *const pieces[] = { "é", "😀", "some words", "\n", NULL };
	struct transcript *transcript = transcript_new();
	struct buf all = { 0 };

	while (all.length < 2 * TRANSCRIPT_MAX_BYTES) {
		struct buf out = { 0 };
		size_t before = all.length, max = 256 + roll(KIB(100));

		roll_text(&all, pieces, 5000);
		feed(transcript, all.data + before);
		transcript_publish(transcript);
		size_t since = roll(2) ? 0 : utf8_cut(all.data, all.length, roll(all.length + 1));
		size_t omitted = transcript_excerpt(transcript, since, max, &out);
		const char *text = buf_text(&out), *notice = strstr(text, "[…");
		assert_true(out.length <= max && utf8_valid(text, out.length));
		if (omitted == 0) {
			assert_string_equal(text, all.data + since);
		} else {
			const char *tail = strchr(notice, '\n') + 1;
			size_t head = all.length - since - omitted - strlen(tail);
			assert_true(text_ends_with(all.data, tail) && (since > 0 || head > 0));
			assert_in_range(notice - text, head, head + 1);
			assert_true(strncmp(text, all.data + since, head) == 0);
		}
		buf_free(&out);
	}
	buf_free(&all);
	transcript_free(transcript);
}

static void
test_base64(void **state UNUSED)
{
	static const char *const wrong[] = { "Z", "Zg=", "Zg==Zg==", "Zm9v====", "Zm9v%" };
	struct buf out = { 0 };
	char bytes[40], *text = base64_encode("foob\xff", 5);

	assert_string_equal(text, "Zm9vYv8=");
	free(text);
	for (size_t i = 0; i < COUNT_OF(wrong); i++)
		assert_true(!base64_decode(&out, wrong[i], strlen(wrong[i])) && out.length == 0);
	for (size_t length = 1; length <= sizeof(bytes); length++) {
		bytes[length - 1] = (char)roll(256);
		text = base64_encode(bytes, length);
		buf_truncate(&out, 0);
		assert_true(
		    base64_decode(&out, text, length % 2 ? strlen(text) : strcspn(text, "=")));
		assert_int_equal(out.length, length);
		assert_memory_equal(out.data, bytes, length);
		free(text);
	}
	buf_free(&out);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_transcript),
		cmocka_unit_test(test_screen),
		cmocka_unit_test(test_any_output_cut_anywhere),
		cmocka_unit_test(test_published_text_never_changes),
		cmocka_unit_test(test_excerpts_account_for_every_byte),
		cmocka_unit_test(test_base64),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
