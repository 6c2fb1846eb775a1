#include <stdio.h>
#include <string.h>

#include "agent/tools/files/edit.h"
#include "lib/text.h"
#include "tests/unit/dice.h"
#include "tests/unit/unit.h"

struct example {
	const char *file, *old, *new;
	const char *expected; /* the result, or a piece of the error */
	bool replace_all;
};

/* The edited text, or NULL. */
static char *
edited(const struct example *example, struct error *err)
{
	const struct buf file = { (char *)example->file, strlen(example->file) };
	struct edit edit = { example->old, example->new, example->replace_all, MIB(10) };
	struct buf out = { 0 };

	if (edit_apply(&edit, &file, &out, err) == 0)
		return buf_take(&out);
	buf_free(&out);
	return NULL;
}

static void
expect_result(const struct example *example)
{
	struct error err;
	char *result = edited(example, &err);

	if (result == NULL)
		fail_msg("[%s] in [%s]: %s", example->old, example->file, err.message);
	assert_string_equal(result, example->expected);
	free(result);
}

static void
expect_refusal(const struct example *example)
{
	struct error err = { 0 };

	assert_null(edited(example, &err));
	if (strstr(err.message, example->expected) == NULL)
		fail_msg("no [%s] in [%s]", example->expected, err.message);
}

/* clang-format off */
static const struct example accepted[] = {
	{ "a b c\n", "b", "x", "a x c\n" },
	{ "a\nb\nc\n", "b\n", "", "a\nc\n" },
	{ "a a\na\n", "a", "$&\\1", "$&\\1 $&\\1\n$&\\1\n", true },
	/* Line ends, the mark and the last newline stay as the file has them. */
	{ "a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\nc\r\n" },
	{ "a\r\nb", "b", "b\nc", "a\r\nb\r\nc" },
	{ "a\nb\n", "a\r\nb\r\n", "x\r\ny\r\n", "x\ny\n" },
	{ "a\r\nb\nc\r\n", "a\nb\nc\n", "a\nb\nd\n", "a\r\nb\nd\r\n" },
	{ UTF8_BOM "a\nb\n", "a", "x", UTF8_BOM "x\nb\n" },
	{ UTF8_BOM "  a\n  b\n", UTF8_BOM "a\nb", "x\ny", UTF8_BOM "  x\n  y\n" },
	{ "a\r\nb", "b\n", "c\n", "a\r\nc" },
	{ "a\nb", "a\nb\n", "x\nb\n", "x\nb" },
	/* Blanks at the ends of lines. */
	{ "a  \nb\t\nc\n", "a\nb\nc", "a\nx\nc", "a  \nx\nc\n" },
	{ "a\nb\n", "a \nb ", "x\ny", "x\ny\n" },
	{ "a \n\nb\n", "a\n  ", "x\n  ", "x\n\nb\n" },
	/* Indentation: the new text moves as the old one had to. */
	{ "def f():\n    if x:\n        y()\n", "if x:\n    y()", "if z:\n    y()\n\n    w()",
	  "def f():\n    if z:\n        y()\n\n        w()\n" },
	{ "if x:\n  y\n", "    if x:\n      y\n", "    if z:\n      w\n", "if z:\n  w\n" },
	{ "if x:\n        y()\n", "    y()", "    z()\n    y()", "if x:\n        z()\n        y()\n" },
	{ "{\n\tif (x)\n\t\ty;\n}\n", "    if (x)\n        y;", "    if (z)\n        w;",
	  "{\n\tif (z)\n\t\tw;\n}\n" },
	{ "\ta;\n\tb;\n", "a;\nb;", "if (a)\n    b;", "\tif (a)\n\t\tb;\n" },
	{ "a:\n    b\n", "a:\n\tb", "a:\n\tb:\n\t\tc", "a:\n    b:\n        c\n" },
	{ "a:\n    b\n", "a:\n  b", "a:\n  b:\n    c", "a:\n    b:\n        c\n" },
	{ "  a\n  b\nif\n    a\n    b\n", "a\nb", "c\nd", "  c\n  d\nif\n    c\n    d\n", true },
	/* Punctuation, in either direction; lines that only give context keep theirs. */
	{ "say(“hi”) — now\n", "\"hi\"", "\"yo\"", "say(\"yo\") — now\n" },
	{ "it's 1-2\n", "it’s 1–2", "no", "no\n" },
	{ "  “a”\n  b\n  ‘c’\n", "\"a\"\nb\n'c'", "\"a\"\nx\n'c'", "  “a”\n  x\n  ‘c’\n" },
	/* The strictest way that finds it decides. */
	{ "\"a\"\n“a”\n", "“a”", "b", "\"a\"\nb\n" },
	{ "a\nb\n  a\n  b\n", "  a\n  b", "  c", "a\nb\n  c\n" },
};

static const struct example refused[] = {
	{ "a\nb\na\n", "a", "x", "2 places (lines 1, 3)" },
	{ "aaa", "aa", "x", "2 places" },
	{ "a\na\na\na\na\na\na\na\na\n", "a", "x", "more than 8 places" },
	{ "  a\n  b\n\ta\n\tb\n", "a\nb", "x", "2 places (lines 1, 3)" },
	{ "“a”\n„a”\n", "\"a\"", "x", "2 places" },
	{ "if x:\n    a\nb\n", "if x:\n  a\n  b", "c", "nested differently" },
	{ "  a\n  y = 10\n", "a\ny = 1", "b", "not found" },
	{ "foobar\n", "foo ", "x", "not found" },
	{ "one\n    total = price * count\nend\n", "total = price * amount", "x", "2:     total = price * count" },
	{ "x = 2\n", "x = 1", "x = 2", "already there" },
	{ "a\n\nb\n", " \n", "x", "not found" },
	{ "", "a", "b", "Read the file again" },
	{ "a", "", "b", "agent_write_file" },
	{ "a", "a", "a", "the same" },
};
/* clang-format on */

static void
examples_come_out_as_listed(void **state UNUSED)
{
	for (size_t i = 0; i < COUNT_OF(accepted); i++)
		expect_result(&accepted[i]);
	for (size_t i = 0; i < COUNT_OF(refused); i++)
		expect_refusal(&refused[i]);
}

static void
a_unique_exact_quote_is_replaced_as_it_is(void **state UNUSED)
{
	static const char *const pieces[] = { "a", "b", " ", "\t", "\n", "“", "\"", NULL };

	for (int i = 0; i < 20000; i++) {
		struct buf before = { 0 }, old = { 0 }, new = { 0 }, after = { 0 };

		roll_text(&before, pieces, 10);
		buf_puts(&old, "<");
		roll_text(&old, pieces, 6);
		roll_text(&new, pieces, 6);
		roll_text(&after, pieces, 10);
		char *file = xasprintf("%s%s%s", before.data, old.data, after.data);
		char *expected = xasprintf("%s%s%s", before.data, new.data, after.data);
		char *twice = xasprintf("%s%s", file, file);
		expect_result(&(struct example){ file, old.data, new.data, expected });
		expect_refusal(&(struct example){ twice, old.data, new.data, "2 places" });
		free(file);
		free(expected);
		free(twice);
		buf_free(&before);
		buf_free(&old);
		buf_free(&new);
		buf_free(&after);
	}
}

struct style {
	const char *unit, *end;
	int depth;
};

static void
append_block(struct buf *out, const char *word, const int *levels, int count, struct style style)
{
	for (int line = 0; line < count; line++) {
		for (int i = 0; i < style.depth + levels[line]; i++)
			buf_puts(out, style.unit);
		buf_printf(out, "%s%d%s", word, line, style.end);
	}
}

static void
a_block_quoted_in_any_style_is_replaced_in_the_files(void **state UNUSED)
{
	static const char *const units[] = { "\t", "  ", "    " }, *const ends[] = { "\n", "\r\n" };

	for (int i = 0; i < 5000; i++) {
		struct style real = { units[roll(3)], ends[roll(2)], (int)roll(3) };
		struct style quoted = { units[roll(3)], ends[roll(2)], (int)roll(3) };
		int old_levels[] = { 0, 1, (int)roll(3) },
		    new_levels[] = { 0, (int)roll(2), (int)roll(3), 1 };
		struct buf file = { 0 }, old = { 0 }, new = { 0 }, expected = { 0 };

		append_block(&file, "old", old_levels, 3, real);
		append_block(&old, "old", old_levels, 3, quoted);
		append_block(&new, "new", new_levels, 4, quoted);
		append_block(&expected, "new", new_levels, 4, real);
		/* In another unit, a quote can happen to be exact from its first word on. */
		if (quoted.depth > 0 || strlen(quoted.unit) != 4 || strlen(real.unit) != 2 ||
		    real.depth != 1)
			expect_result(
			    &(struct example){ file.data, old.data, new.data, expected.data });
		buf_free(&file);
		buf_free(&old);
		buf_free(&new);
		buf_free(&expected);
	}
}

/* Letters are never normalized, so they show whether anything but the quote was touched. */
static size_t
count_letters(const char *text)
{
	size_t count = 0;

	for (; *text != '\0'; text++)
		count += *text == 'a' || *text == 'b';
	return count;
}

static void
any_edit_changes_only_what_was_quoted(void **state UNUSED)
{
	static const char *const pieces[] = { "a", "b", " ", "  ", "\t", "\n", "\n", "\r\n", "\r",
		"“", "\"", NULL };
	int made = 0;

	for (int i = 0; i < 200000; i++) {
		struct buf file = { 0 }, old = { 0 }, new = { 0 };
		struct error err;

		roll_text(&file, pieces, 12);
		roll_text(&old, pieces, 5);
		roll_text(&new, pieces, 5);
		bool replace_all = roll(4) == 0;
		char *result = edited(
		    &(struct example){ file.data, old.data, new.data, NULL, replace_all }, &err);
		if (result != NULL) {
			assert_true(utf8_valid(result, strlen(result)));
			if (!replace_all &&
			    count_letters(result) + count_letters(old.data) !=
				count_letters(file.data) + count_letters(new.data))
				fail_msg("[%s] to [%s] in [%s] gave [%s]", old.data, new.data,
				    file.data, result);
			made++;
		}
		free(result);
		buf_free(&file);
		buf_free(&old);
		buf_free(&new);
	}
	assert_true(made > 10000);
}

static void
repetitive_and_growing_edits_are_refused(void **state UNUSED)
{
	struct buf file = { 0 }, old = { 0 };

	for (int i = 0; i < 500000; i++)
		buf_puts(&file, "ab\n");
	for (int i = 0; i < 5000; i++)
		buf_puts(&old, " ab\n");
	buf_puts(&old, " a");
	expect_refusal(&(struct example){ file.data, old.data, "x", "too repetitive" });
	expect_refusal(
	    &(struct example){ file.data, "a", old.data, "larger than the limit", true });
	buf_free(&file);
	buf_free(&old);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(examples_come_out_as_listed),
		cmocka_unit_test(a_unique_exact_quote_is_replaced_as_it_is),
		cmocka_unit_test(a_block_quoted_in_any_style_is_replaced_in_the_files),
		cmocka_unit_test(any_edit_changes_only_what_was_quoted),
		cmocka_unit_test(repetitive_and_growing_edits_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
