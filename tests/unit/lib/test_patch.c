/* Which files a patch names. */
#include <string.h>

#include "lib/format/patch.h"
#include "lib/text.h"
#include "tests/unit/dice.h"
#include "tests/unit/unit.h"

/* As "A path;U path>moved;", or "!" and the error. */
static char *
files_of(const char *text, size_t max)
{
	struct buf out = { 0 };
	struct patch patch;
	struct error err;

	if (patch_parse(text, max, &patch, &err) == -1)
		return xasprintf("!%s", err.message);
	for (size_t i = 0; i < patch.count; i++) {
		const struct patch_file *file = &patch.files[i];

		buf_printf(&out, "%c %s", "AUD"[file->action], file -> path);
		if (file->moved_to != NULL)
			buf_printf(&out, ">%s", file->moved_to);
		buf_putc(&out, ';');
	}
	patch_clear(&patch);
	return buf_take(&out);
}

static void
finds_or_refuses(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "*** Begin Patch\r\n*** Add File: a b\r\n+x\r\n*** End Patch\r\n", "A a b;" },
		{ "<<'EOF'\n*** Begin Patch\n*** Delete File:a\n*** End Patch\nEOF", "D a;" },
		{ "*** Update File: a\n*** Move to: b \n@@\n-x\n+y\n*** End of File", "U a>b;" },
		{ "*** Add File: a\n+*** Delete File: b\n", "A a;" },
		{ "*** Add File: a\n\xc2\xa0\t*** Delete File: b\n", "A a;D b;" },
		{ "*** Add File: a\n*** End Patch\n*** Delete File: b", "A a;D b;" },
		{ "*** Begin Patch\n*** End Patch", "!the patch names no file" },
		{ "\n*** Add File: \n", "!line 2 of the patch names no file" },
		{ "*** Add File:  a", "!line 1" },
		{ "*** Add File: a\xc2\xa0", "!line 1" },
		{ "*** Add File: a\rb", "!line 1" },
		{ "*** Update File: a\n*** Move to: b\n*** Move to: c",
		    "!line 3 of the patch moves" },
		{ "*** Add File: a\n*** Add File: b\n*** Add File: c",
		    "!the patch changes more than 2" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		char *found = files_of(cases[i][0], 2);

		if (cases[i][1][0] != '!' || !text_starts_with(found, cases[i][1]))
			assert_string_equal(found, cases[i][1]);
		free(found);
	}
}

static void
keeps_each_files_part(void **state UNUSED)
{
	static const char part[] = "*** Update File: a\n@@ f\n same\n\n-old\n+new";
	char *text = xasprintf("*** Begin Patch\n%s\n*** Add File: b\n+b\n*** End Patch\n", part);
	struct patch patch;
	struct error err;

	assert_int_equal(patch_parse(text, 2, &patch, &err), 0);
	assert_int_equal(patch.files[0].part_length, strlen(part));
	assert_memory_equal(patch.files[0].part, part, strlen(part));
	assert_string_equal(buf_text(&patch.files[0].before), "same\n\nold\n");
	assert_string_equal(buf_text(&patch.files[0].after), "same\n\nnew\n");
	assert_int_equal(patch.files[1].part_length, strlen("*** Add File: b\n+b"));
	patch_clear(&patch);
	free(text);
}

static void
no_file_slips_by(void **state UNUSED)
{
	static const char *const blanks[] = { " ", "\t", "\r", NULL };
	static const char *const noise[] = { "+x\n", "-y\r\n", " z\n", "@@\n", "\n", "EOF\n",
		"***\n", "*** Begin Patch\n", "*** End Patch\n", "*** End of File\n",
		"+*** Add File: no\n", "-*** Move to: no\n", "\xff\n", NULL };

	for (int round = 0; round < 2000; round++) {
		struct buf text = { 0 }, expected = { 0 };

		roll_text(&text, noise, 3);
		for (size_t left = 1 + roll(5); left > 0; left--) {
			size_t action = roll(3), name = roll(1000);

			roll_text(&text, blanks, 2);
			buf_printf(&text, "*** %s File:%sd/é %zu",
			    (const char *[]){ "Add", "Update", "Delete" }[action],
			    roll(2) ? " " : "", name);
			buf_printf(&expected, "%c d/é %zu", "AUD"[action], name);
			roll_text(&text, blanks, 2);
			buf_putc(&text, '\n');
			if (action == PATCH_UPDATE && roll(2)) {
				buf_printf(&text, "*** Move to: ../%zu\n", name);
				buf_printf(&expected, ">../%zu", name);
			}
			buf_putc(&expected, ';');
			roll_text(&text, noise, 6);
		}
		char *found = files_of(text.data, 5);
		assert_string_equal(found, expected.data);
		free(found);
		buf_free(&text);
		buf_free(&expected);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(finds_or_refuses),
		cmocka_unit_test(keeps_each_files_part),
		cmocka_unit_test(no_file_slips_by),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
