#include <string.h>
#include <sys/stat.h>

#include "agent/tools/files/nofollow.h"
#include "lib/os/folder.h"
#include "tests/unit/scratch.h"
#include "tests/unit/unit.h"

/* As if each had become a link between being judged and being opened. */
static void
no_link_is_followed(void **state)
{
	const char *folder = *state;
	char *target = xasprintf("%s/target", folder), *to_file = xasprintf("%s/to-file", folder);
	char *to_folder = xasprintf("%s/to-folder", folder),
	     *through = xasprintf("%s/target", to_folder);
	const struct buf old = { "old", 3 }, new = { "new", 3 };
	struct buf found = { 0 };
	struct error err;

	assert_int_equal(nofollow_update(target, &old, NULL, false, &err), 0);
	assert_int_equal(symlink("target", to_file) + symlink(".", to_folder), 0);
	assert_int_equal(nofollow_read(to_file, &found, &err), -1);
	assert_int_equal(nofollow_read(through, &found, &err), -1);
	assert_int_equal(nofollow_update(to_file, &new, NULL, true, &err), -1);
	assert_int_equal(nofollow_update(through, &new, NULL, true, &err), -1);
	assert_int_equal(nofollow_append(to_file, "x", 1, true, &err), -1);
	assert_int_equal(nofollow_append(through, "x", 1, true, &err), -1);
	assert_int_equal(folder_open_nofollow(to_folder, strlen(to_folder), false), -1);
	assert_int_equal(nofollow_read(target, &found, &err), 0);
	assert_string_equal(buf_text(&found), "old");

	/* This also shows that no temporary file is left. */
	assert_int_equal(unlink(target) + unlink(to_file) + unlink(to_folder), 0);
	assert_int_equal(rmdir(folder) + mkdir(folder, 0700), 0);
	buf_free(&found);
	free(through);
	free(to_folder);
	free(to_file);
	free(target);
}

int
main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(no_link_is_followed) };

	return cmocka_run_group_tests(tests, enter_scratch, remove_scratch);
}
