#include <event2/event.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "agent/mask/folder_watch.h"
#include "agent/mask/secret_files.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "tests/unit/scratch.h"
#include "tests/unit/unit.h"

struct workspace {
	char *root;
	struct event_base *base;
	struct values *values;
	struct secret_files *files;
};

static void
put(const char *path, const char *text)
{
	char *absolute = path_absolute(path, xcheck(getcwd((char[4096]){ 0 }, 4096)), "/");
	char *folder = path_parent(absolute);
	struct error err;

	assert_int_equal(file_make_folders(folder, 0700, &err), 0);
	FILE *file = xcheck(fopen(path, "w"));

	fputs(text, file);
	fclose(file);
	free(folder);
	free(absolute);
}

static struct workspace
open_workspace(const char *scratch, const char *name)
{
	struct workspace workspace = { path_join(scratch, name), loop_new(), values_new() };

	workspace.files =
	    secret_files_new(workspace.base, workspace.root, scratch, workspace.values);
	return workspace;
}

static void
close_workspace(struct workspace *workspace)
{
	secret_files_free(workspace->files);
	values_free(workspace->values);
	event_base_free(workspace->base);
	free(workspace->root);
}

static void
catch_up(const struct workspace *workspace)
{
	while (!secret_files_catch_up(workspace->files))
		event_base_loop(workspace->base, EVLOOP_ONCE);
}

static bool
has_first(const struct workspace *workspace, const char *wanted)
{
	catch_up(workspace);
	char *first = secret_files_first(workspace->files);
	bool matches = wanted == NULL ? first == NULL : text_ends_with(first, wanted);

	free(first);
	return matches;
}

static bool
knows(const struct workspace *workspace, const char *text)
{
	bool hidden[64] = { 0 };

	catch_up(workspace);
	values_mark(workspace->values, text, strlen(text), hidden);
	return hidden[0];
}

static void
test_notices_files_at_once(void **scratch)
{
	put("a/src/main.c", "");
	put("a/node_modules/x/.env", "A=b\n");
	put("a/py/pyvenv.cfg", "");
	put("a/py/lib/.env", "A=b\n");
	struct workspace workspace = open_workspace(*scratch, "a");

	assert_true(has_first(&workspace, NULL));
	put("a/new/deep/er/.env", "DB_PASS=first-one1\n");
	assert_true(has_first(&workspace, "/a/new/deep/er/.env"));
	assert_true(knows(&workspace, "first-one1"));
	put("a/new/deep/er/.env", "DB_PASS=other-one2\n");
	assert_true(knows(&workspace, "other-one2"));
	assert_true(knows(&workspace, "first-one1"));
	assert_int_equal(rename("a/new", "a/moved"), 0);
	assert_true(has_first(&workspace, "/a/moved/deep/er/.env"));
	assert_int_equal(unlink("a/moved/deep/er/.env"), 0);
	assert_true(has_first(&workspace, NULL));
	put("a/moved/deep/.npmrc", "fund=false\n");
	assert_true(has_first(&workspace, NULL));
	put("a/moved/deep/.npmrc", "_authToken=abc123def\n");
	assert_true(has_first(&workspace, "/a/moved/deep/.npmrc"));
	close_workspace(&workspace);
}

static void
test_follows_links_and_opens_no_pipe(void **scratch)
{
	put("b/x", "");
	put("elsewhere", "TOKEN=q7Zr2LmX9vKp4TnW8sYb\n");
	assert_int_equal(mkfifo("b/.env", 0600), 0);
	assert_int_equal(symlink("../elsewhere", "b/.env.prod"), 0);
	struct workspace workspace = open_workspace(*scratch, "b");

	assert_true(has_first(&workspace, "/b/.env"));
	assert_true(knows(&workspace, "q7Zr2LmX9vKp4TnW8sYb"));
	/* Commands may be unable to read it, so a piece must not confirm a guess. */
	assert_false(knows(&workspace, "q7Zr2LmX9vKp4TnW"));
	close_workspace(&workspace);
}

static void
test_reads_the_settings_of_git(void **scratch)
{
	put(".gitconfig", "[github]\n\ttoken = of-the-home1\n");
	put("main/.git/config", "[remote \"o\"]\n\turl = https://me:of-the-repo1@example.com/a\n");
	put("main/.git/worktrees/c/commondir", "../..\n");
	put("c/.git", "gitdir: ../main/.git/worktrees/c\n");
	put("c/sub/nested/.git/config", "[http]\n\textraheader = Authorization: Basic bmVzdGVk\n");
	struct workspace workspace = open_workspace(*scratch, "c/sub");

	assert_true(knows(&workspace, "of-the-home1"));
	assert_true(knows(&workspace, "of-the-repo1"));
	assert_true(knows(&workspace, "bmVzdGVk"));
	assert_true(has_first(&workspace, NULL));
	close_workspace(&workspace);
}

static void
test_walks_a_large_tree_in_slices(void **scratch)
{
	put("d/0/last/.env", "A=b\n");
	for (int i = 1; i < FOLDER_WATCH_MAX; i++) {
		char *path = xasprintf("d/%d", i);

		assert_int_equal(mkdir(path, 0700), 0);
		free(path);
	}
	struct workspace workspace = open_workspace(*scratch, "d");

	assert_false(secret_files_catch_up(workspace.files));
	assert_true(has_first(&workspace, "/last/.env"));
	close_workspace(&workspace);
}

static void
test_walks_again_where_it_cannot_watch(void **scratch)
{
	struct workspace workspace = { path_join(*scratch, "e"), loop_new(), values_new() };
	struct rlimit usual;

	put("e/sub/x", "");
	getrlimit(RLIMIT_NOFILE, &usual);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, usual.rlim_max }), 0);
	workspace.files = secret_files_new(workspace.base, workspace.root, "/", workspace.values);
	setrlimit(RLIMIT_NOFILE, &usual);
	assert_true(has_first(&workspace, NULL));
	put("e/sub/.env", "A=b\n");
	for (double until_s = clock_steady_s() + 60; !has_first(&workspace, "/sub/.env");) {
		assert_true(clock_steady_s() < until_s);
		event_base_loopexit(workspace.base, &(struct timeval){ .tv_usec = 1000 });
		event_base_dispatch(workspace.base);
	}
	close_workspace(&workspace);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_notices_files_at_once),
		cmocka_unit_test(test_follows_links_and_opens_no_pipe),
		cmocka_unit_test(test_reads_the_settings_of_git),
		cmocka_unit_test(test_walks_a_large_tree_in_slices),
		cmocka_unit_test(test_walks_again_where_it_cannot_watch),
	};

	return cmocka_run_group_tests(tests, enter_scratch, remove_scratch);
}
