#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/os/file.h"
#include "lib/os/path.h"
#include "tests/unit/dice.h"
#include "tests/unit/scratch.h"
#include "tests/unit/unit.h"

static void
put(const char *path, const char *text, mode_t mode)
{
	struct error err;

	assert_int_equal(file_replace(path, text, strlen(text), mode, &err), 0);
}

static void
expect_file(const char *path, const char *text, mode_t mode)
{
	struct buf found = { 0 };
	struct error err;
	struct stat info;

	assert_int_equal(file_read(path, KIB(1), &found, &err) + lstat(path, &info), 0);
	assert_string_equal(buf_text(&found), text);
	assert_int_equal(info.st_mode, mode);
	buf_free(&found);
}

static void
replacing_writes_through_no_link(void **state UNUSED)
{
	const struct file_attributes as_link = { S_IFLNK, getuid(), getgid() };
	mode_t usual = umask(027);

	put("old", "old", 0666);
	assert_int_equal(symlink("old", "soft") + link("old", "hard"), 0);
	put("soft", "new", 0600);
	assert_int_equal(file_replace_at(AT_FDCWD, "hard", "new", 3, NULL), 0);
	expect_file("old", "old", S_IFREG | 0666);
	expect_file("soft", "new", S_IFREG | 0600);
	expect_file("hard", "new", S_IFREG | 0640);
	assert_int_equal(file_replace_at(AT_FDCWD, "soft", "old", 3, &as_link), 0);
	expect_file("soft", "old", S_IFLNK | 0777);
	umask(usual);
}

static void
a_failed_replacement_leaves_nothing(void **state UNUSED)
{
	assert_int_equal(mkdir("outer", 0700) + mkdir("outer/folder", 0700), 0);
	assert_int_equal(file_replace_at(AT_FDCWD, "outer/folder", "new", 3, NULL), -1);
	assert_int_equal(errno, EISDIR);
	assert_int_equal(rmdir("outer/folder") + rmdir("outer"), 0);
}

static void
count_link(const char *link UNUSED, void *count)
{
	++*(int *)count;
}

static void
links_lead_where_the_kernel_says(void **folder)
{
	static const char *const steps[] = { "a/", "b/", "down/", "up/", "top/", "../", "./", "/",
		NULL };
	int compared = 0, links = 0;

	assert_int_equal(mkdir("a", 0700) + mkdir("a/b", 0700) + symlink("a/b", "down") +
		symlink("../../down/..", "a/b/up") + symlink(*folder, "a/top") +
		symlink("loop", "loop"),
	    0);
	for (int i = 0; i < 5000; i++) {
		struct buf path = { 0 };

		buf_puts(&path, "./");
		roll_text(&path, steps, 5);
		char *expected = realpath(path.data, NULL),
		     *found = path_follow(*folder, path.data, NULL, NULL);
		if (expected != NULL)
			assert_string_equal(found, expected);
		compared += expected != NULL;
		free(expected);
		free(found);
		buf_free(&path);
	}
	assert_true(compared > 1000);
	free(path_follow(*folder, "down/up/missing", count_link, &links));
	assert_int_equal(links, 3);

	char *loop = path_follow(*folder, "loop", NULL, NULL);
	assert_true(path_is_within(loop, *folder));
	assert_null(path_resolve(loop));
	free(loop);
}

static bool
is_other(const char *folder, const char *file UNUSED, void *unwanted)
{
	return strcmp(strrchr(folder, '/') + 1, unwanted) != 0;
}

static void
a_search_finds_the_first_acceptable_program(void **folder)
{
	const char *top = *folder;
	char *list = xasprintf(":.:%s/plain:%s/folder:%s/one:%s/two", top, top, top, top);

	assert_int_equal(mkdir("plain", 0700) + mkdir("folder", 0700) + mkdir("folder/x", 0700) +
		mkdir("one", 0700) + mkdir("two", 0700),
	    0);
	put("x", "", 0700);
	put("plain/x", "", 0600);
	put("one/x", "", 0700);
	put("two/x", "", 0700);

	char *first = path_search(list, "x", NULL, NULL),
	     *second = path_search(list, "x", is_other, "one");
	assert_string_equal(first + strlen(top), "/one/x");
	assert_string_equal(second + strlen(top), "/two/x");
	assert_null(path_search(list, "y", NULL, NULL));
	free(first);
	free(second);
	free(list);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(links_lead_where_the_kernel_says),
		cmocka_unit_test(a_search_finds_the_first_acceptable_program),
		cmocka_unit_test(replacing_writes_through_no_link),
		cmocka_unit_test(a_failed_replacement_leaves_nothing),
	};

	return cmocka_run_group_tests(tests, enter_scratch, remove_scratch);
}
