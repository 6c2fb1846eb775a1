#include <stdio.h>
#include <string.h>

#include "agent/spawn/capture.h"
#include "agent/tools/files/line_range.h"
#include "agent/tools/skills/description.h"
#include "lib/format/encoding.h"
#include "lib/text.h"
#include "protocol/search/search_glob.h"
#include "tests/unit/dice.h"
#include "tests/unit/unit.h"

static void
on_text(void *range, const char *text, size_t length)
{
	line_range_feed(range, text, length);
}

static int
read_in_pieces(
    const char *encoding, const struct buf *bytes, struct line_range *range, struct error *err)
{
	struct decoder *decoder = decoder_new(encoding, on_text, range, err);
	int status = 0;

	assert_non_null(decoder);
	for (size_t at = 0, step; at < bytes->length && status == 0; at += step) {
		step = 1 + roll(bytes->length - at);
		status = decoder_feed(decoder, bytes->data + at, step, err);
	}
	if (status == 0)
		status = decoder_finish(decoder, err);
	line_range_finish(range);
	decoder_free(decoder);
	return status;
}

static void
a_range_is_the_same_in_any_encoding_and_any_pieces(void **state UNUSED)
{
	static const char *const encodings[] = { "utf-8", "UTF_8_sig", "utf-16", "utf-16-be",
		"utf32", "GB18030" };
	static const char *const pieces[] = { "a", "é", "中", "😀", " ",
		"0123456789abcdefghijklmnopqrstuvwxyz", NULL };

	for (int i = 0; i < 6000; i++) {
		const char *encoding = encodings[roll(COUNT_OF(encodings))];
		struct line_range range = {
			.offset = roll(6), .limit = 1 + roll(6), .max_bytes = MIB(1)
		};
		struct buf bytes = { 0 }, expected = { 0 };
		size_t lines = roll(8);
		struct error err;

		for (size_t n = 0; n < lines; n++) {
			struct buf line = { 0 };

			roll_text(&line, pieces, 4);
			if (n >= range.offset && n < range.offset + range.limit)
				buf_printf(
				    &expected, "%s%s", n > range.offset ? "\n" : "", line.data);
			if (n + 1 < lines || line.length == 0 || roll(2) == 0)
				buf_puts(&line, roll(2) == 0 ? "\n" : "\r\n");
			assert_int_equal(
			    encoding_append(encoding, line.data, line.length, &bytes, &err), 0);
			buf_free(&line);
		}
		assert_int_equal(read_in_pieces(encoding, &bytes, &range, &err), 0);
		assert_int_equal(range.total_lines, lines);
		assert_string_equal(buf_text(&range.content), buf_text(&expected));
		buf_free(&range.content);
		buf_free(&bytes);
		buf_free(&expected);
	}
}

static void
exactly_valid_utf8_is_accepted(void **state UNUSED)
{
	static const char *const pieces[] = { "0123456789abcdefghijklmnopqrstuvwxyz", "a", "a", "é",
		"😀", "\xc3", "\xa9", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xf8\x88\x80\x80\x80",
		"\xc0\xaf", NULL };

	for (int i = 0; i < 20000; i++) {
		struct line_range range = { .limit = 1, .max_bytes = MIB(1) };
		struct buf bytes = { 0 };
		struct error err;

		roll_text(&bytes, pieces, 6);
		assert_int_equal(read_in_pieces("utf-8", &bytes, &range, &err) == 0,
		    utf8_valid(bytes.data, bytes.length));
		buf_free(&range.content);
		buf_free(&bytes);
	}
}

static void
pythons_spellings_name_the_same_encodings(void **state UNUSED)
{
	static const char *const examples[][3] = {
		{ "latin-1", "é", "\xe9" },
		{ "Latin_1", "é", "\xe9" },
		{ "iso8859_15", "€", "\xa4" },
		{ "Windows_1252", "€", "\x80" },
		{ "cp-1251", "ж", "\xe6" },
		{ "koi8_r", "ж", "\xd6" },
		{ "mac_roman", "é", "\x8e" },
		{ "us_ascii", "a", "a" },
		{ "euc_jp", "あ", "\xa4\xa2" },
		{ "shift_jis", "あ", "\x82\xa0" },
		{ "utf_16_be", "あ", "\x30\x42" },
		{ "utf_8", "é", "é" },
		{ "utf-8-sig", "a", UTF8_BOM "a" },
		{ "ISO_8859-1:1987", "é", "\xe9" },
	};

	for (size_t i = 0; i < COUNT_OF(examples); i++) {
		const char *name = examples[i][0], *text = examples[i][1];
		struct buf bytes = { 0 };
		struct error err;

		if (encoding_append(name, text, strlen(text), &bytes, &err) == -1)
			fail_msg("%s", err.message);
		assert_string_equal(bytes.data, examples[i][2]);
		buf_free(&bytes);
	}
}

static void
a_range_ends_at_its_cap(void **state UNUSED)
{
	struct line_range whole_lines = { .limit = 9, .max_bytes = 6 },
			  long_line = { .limit = 9, .max_bytes = 3 };

	line_range_feed(&whole_lines, "ab\ncd\nef\ng\n", 11);
	line_range_finish(&whole_lines);
	assert_string_equal(whole_lines.content.data, "ab\ncd");
	assert_int_equal(whole_lines.kept_lines, 2);
	assert_int_equal(whole_lines.total_lines, 4);
	assert_false(whole_lines.is_cut);
	line_range_feed(&long_line, "ééé\nb", 8);
	line_range_finish(&long_line);
	assert_string_equal(long_line.content.data, "é");
	assert_true(long_line.is_cut);
	buf_free(&whole_lines.content);
	buf_free(&long_line.content);
}

static void
a_capture_accounts_for_every_byte(void **state UNUSED)
{
	static const char *const pieces[] = { "a", "b", "é", "😀", NULL };

	for (int i = 0; i < 5000; i++) {
		struct capture capture = { .max = 16 + roll(20) };
		struct buf all = { 0 }, out = { 0 };

		roll_text(&all, pieces, 60);
		for (size_t at = 0, step; at < all.length; at += step) {
			step = 1 + roll(all.length - at);
			capture_add(&capture, all.data + at, step);
		}
		capture_finish(&capture, &out);
		assert_true(utf8_valid(out.data, out.length));
		const char *gap = strchr(out.data, '\n');
		if (all.length <= capture.max) {
			assert_string_equal(out.data, all.data);
		} else {
			size_t head = (size_t)(gap - out.data),
			       left_out = strtoul(gap + strlen("\n[… "), NULL, 10);
			assert_memory_equal(out.data, all.data, head);
			assert_string_equal(strchr(gap + 1, '\n') + 1, all.data + head + left_out);
			assert_true(all.length - left_out <= capture.max);
		}
		buf_free(&all);
		buf_free(&out);
	}
}

static void
globs_match_as_in_gitignore(void **state UNUSED)
{
	static const struct {
		const char *glob, *path;
		bool matches;
	} examples[] = {
		{ "*.py", "a/b.py", true },
		{ "*.py", "a/b.pyc", false },
		{ "b.py", "ab.py", false },
		{ "src/*.c", "src/a.c", true },
		{ "src/*.c", "src/x/a.c", false },
		{ "src/*.c", "x/src/a.c", false },
		{ "./src/**/*.{c,h}", "src/a.h", true },
		{ "src/**/*.{c,h}", "src/x/y/a.c", true },
		{ "**/t_?.[a-c]", "t_é.b", true },
		{ "[а-я].c", "ж.c", true },
		{ "src/**.c", "src/x/a.c", true },
		{ "{src,lib/{a,b}}/*.c", "lib/b/x.c", true },
		{ "[{]a,b}", "{a,b}", true },
		{ "[!a].c", "a.c", false },
		{ "src/", "x/src/a.c", true },
		{ "!*.md", "a.md", false },
		{ "!*.md", "a.c", true },
		{ "a+(b)[.c", "a+(b)[.c", true },
		{ "\\[id\\].js", "[id].js", true },
	};
	struct error err;

	for (size_t i = 0; i < COUNT_OF(examples); i++) {
		struct search_glob *glob = search_glob_new(examples[i].glob, &err);

		if (glob == NULL ||
		    search_glob_matches(glob, examples[i].path, examples[i].path) !=
			examples[i].matches)
			fail_msg("%s on %s", examples[i].glob, examples[i].path);
		search_glob_free(glob);
	}
	assert_null(search_glob_new("{a,b", &err));
	assert_null(search_glob_new("{a,b,c}{a,b,c}{a,b,c}{a,b,c}{a,b,c}{a,b,c}", &err));
}

static void
expect_description(char *description_take, const char *expected)
{
	assert_string_equal(description_take, expected);
	free(description_take);
}

static void
skills_are_described_however_they_are_saved(void **state UNUSED)
{
	static const char *const markdown[] = {
		"Does it: well\n\nMore.",
		"# Title\n\nDoes it:\nwell\n\nMore.",
		"<!-- x.md -->\n# Does it: well\n",
		"---\nname: x\ndescription: Does it: well\n---\nBody",
		"---\ndescription: \"Does it: well\" # why\nname: [\n---\nBody",
		"---\ndescription: >-\n  Does it:\n  well\nname: x\n---\n",
		"\xef\xbb\xbf---\r\nDescription: 'Does it: well'\r\n---\r\n",
		"---\nname: x\n---\n\n# Title\nDoes it: well",
	};
	static const char *const scripts[] = {
		"#!/bin/sh\n# Does it:\n# well\necho\n# not this",
		"# Does it:\n#!/bin/sh\n# shellcheck disable=all\n# well\n",
		"# Licence\n\n\"\"\"Does it: well\n\nMore.\"\"\"\n",
		"'''\r\nDoes it: well\r\n'''",
	};

	for (size_t i = 0; i < COUNT_OF(markdown); i++)
		expect_description(skill_describe_markdown(markdown[i]), "Does it: well");
	for (size_t i = 0; i < COUNT_OF(scripts); i++)
		expect_description(skill_describe_script(scripts[i]), "Does it: well");
	expect_description(skill_describe_script("import os\n"), "");
}

static void
any_description_is_one_line(void **state UNUSED)
{
	static const char *const pieces[] = { "---\n", "description:", " ", "\n", "\r\n", "#", "a",
		"\"\"\"", "'", ">", "[", "é", NULL };

	for (int i = 0; i < 30000; i++) {
		struct buf text = { 0 };

		roll_text(&text, pieces, 12);
		char *description =
		    (i % 2 ? skill_describe_markdown : skill_describe_script)(text.data);
		assert_true(text_is_printable(description));
		free(description);
		buf_free(&text);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_range_is_the_same_in_any_encoding_and_any_pieces),
		cmocka_unit_test(exactly_valid_utf8_is_accepted),
		cmocka_unit_test(pythons_spellings_name_the_same_encodings),
		cmocka_unit_test(a_range_ends_at_its_cap),
		cmocka_unit_test(a_capture_accounts_for_every_byte),
		cmocka_unit_test(globs_match_as_in_gitignore),
		cmocka_unit_test(skills_are_described_however_they_are_saved),
		cmocka_unit_test(any_description_is_one_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
