#include <fnmatch.h>

#include "lib/glob.h"
#include "tests/unit/dice.h"
#include "tests/unit/unit.h"

static void
a_name_matches_as_with_fnmatch(void **state UNUSED)
{
	static const char *const elements[] = { "a", "b", "1", ".", "*", "*", "?", "\\*", "\\a",
		"[ab]", "[!a]", "[^a-b]", "[]a]", "[a-]", "[\\]]", "[[:digit:]b]", "[b-a]", "]",
		"é", NULL };
	static const char *const letters[] = { "a", "a", "b", "1", ".", "*", "]", "-", "é", NULL };
	int matched = 0;

	for (int i = 0; i < 100000; i++) {
		struct buf pattern = { 0 }, name = { 0 };

		roll_text(&pattern, elements, 4);
		roll_text(&name, letters, 4);
		bool expected = fnmatch(pattern.data, name.data, 0) == 0;
		if (glob_matches(pattern.data, name.data, GLOB_BYTES) != expected)
			fail_msg("%s on %s", pattern.data, name.data);
		matched += expected;
		buf_free(&pattern);
		buf_free(&name);
	}
	assert_true(matched > 1000);
}

/* Tries every way. Each name is one byte and a slash, and "#" stands for two stars. */
static bool
matches_by_definition(const char *pattern, const char *path)
{
	if (*pattern == '\0' || *path == '\0')
		return *pattern == *path;
	if (*pattern == '#')
		return pattern[2] == '\0' || matches_by_definition(pattern + 2, path) ||
		    matches_by_definition(pattern, path + 2);
	return (*pattern == '*' || *pattern == *path) &&
	    matches_by_definition(pattern + 2, path + 2);
}

static void
two_stars_stand_for_any_folders(void **state UNUSED)
{
	static const char *const elements[] = { "a/", "b/", "*/", "#/", NULL };
	static const char *const names[] = { "a/", "b/", NULL };

	for (int i = 0; i < 30000; i++) {
		struct buf model = { 0 }, pattern = { 0 }, path = { 0 };

		roll_text(&model, elements, 4);
		buf_puts(&model, elements[roll(4)]);
		roll_text(&path, names, 5);
		buf_puts(&path, names[roll(2)]);
		bool expected = matches_by_definition(model.data, path.data);
		for (size_t at = 0; at + 1 < model.length; at++)
			buf_append(&pattern, model.data[at] == '#' ? "**" : model.data + at,
			    model.data[at] == '#' ? 2 : 1);
		buf_truncate(&path, path.length - 1);
		if (glob_matches(pattern.data, path.data, GLOB_CHARACTERS) != expected)
			fail_msg("%s on %s", pattern.data, path.data);
		buf_free(&model);
		buf_free(&pattern);
		buf_free(&path);
	}
}

static void
a_character_may_be_several_bytes(void **state UNUSED)
{
	assert_true(glob_matches("?[а-я]", "😀ж", GLOB_CHARACTERS));
	assert_false(glob_matches("??", "é", GLOB_CHARACTERS));
	assert_true(glob_matches("??", "é", GLOB_BYTES));
	assert_true(glob_matches("*?", "\xf0", GLOB_CHARACTERS));
	assert_true(glob_matches("[a/b\\", "[a/b\\", GLOB_CHARACTERS));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_name_matches_as_with_fnmatch),
		cmocka_unit_test(two_stars_stand_for_any_folders),
		cmocka_unit_test(a_character_may_be_several_bytes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
