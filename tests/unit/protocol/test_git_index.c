/* What is told of the files that the real git tracks, in each format of its index. */
#include <string.h>

#include "lib/os/file.h"
#include "lib/os/path.h"
#include "protocol/git/index.h"
#include "tests/unit/dice.h"
#include "tests/unit/protocol/git_scratch.h"

/* Makes the repository ws with git's `options`, and then runs the script in it. */
static void
set_up(const char *options, const char *script)
{
	char *line = xasprintf(
	    "rm -rf ws; git init -q --template= %s ws; cd ws; long=a/$(printf %%0200d 0); "
	    "mkdir -p $long build/x builder dist tmp; "
	    "touch $long/a build/x/rules.mk builder/a dist/a.js tmp/.keep z; git add a build* tmp z; %s",
	    options, script);

	run_shell(line);
	free(line);
}

static json_t *
tracked(const char *name)
{
	char *top = path_join(path_home(), "ws"), *path = path_join(top, name);
	json_t *value = git_index_observe(top, path);

	free(path);
	free(top);
	return value;
}

static void
every_format_is_read(void **state UNUSED)
{
	const char *const ways[][2] = { { "", "" },
		{ "", "git update-index --skip-worktree builder/a" },
		{ "", "git update-index --index-version 4" }, { "--object-format=sha256", "" } };

	for (size_t i = 0; i < COUNT_OF(ways); i++) {
		set_up(ways[i][0], ways[i][1]);
		assert_true(json_is_true(tracked("build")));
		assert_true(json_is_true(tracked("build/x")));
		assert_true(json_is_true(tracked("z")));
		assert_true(json_is_false(tracked("buil")));
		assert_true(json_is_false(tracked("dist")));
		assert_true(json_is_false(tracked("tmp")));
	}
}

static void
what_cannot_be_read_is_unknown(void **state UNUSED)
{
	const char *const scripts[] = { "git update-index --split-index",
		"truncate -s 90 .git/index", "rm .git/index; mkfifo .git/index" };

	for (size_t i = 0; i < COUNT_OF(scripts); i++) {
		set_up("", scripts[i]);
		assert_true(json_is_null(tracked("build")));
	}
	set_up("", "rm .git/index");
	assert_true(json_is_false(tracked("build")));
}

static void
a_damaged_index_tracks_nothing_new(void **state UNUSED)
{
	const char *const scripts[] = { "", "git update-index --index-version 4" };

	for (size_t i = 0; i < COUNT_OF(scripts); i++) {
		struct buf whole = { 0 };
		struct error err;

		set_up("", scripts[i]);
		assert_int_equal(file_read("ws/.git/index", KIB(64), &whole, &err), 0);
		for (int round = 0; round < 2000; round++) {
			struct buf index = { 0 };

			buf_append(&index, whole.data, 1 + roll(whole.length));
			index.data[roll(index.length)] = (char)roll(256);
			assert_false(json_is_true(git_index_search(&index, 20, "dist")));
			buf_free(&index);
		}
		buf_free(&whole);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_format_is_read),
		cmocka_unit_test(what_cannot_be_read_is_unknown),
		cmocka_unit_test(a_damaged_index_tracks_nothing_new),
	};

	return cmocka_run_group_tests(tests, enter_home, remove_scratch);
}
