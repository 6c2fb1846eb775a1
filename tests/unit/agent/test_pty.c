#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/terminal/pty.h"
#include "lib/alloc.h"
#include "tests/unit/unit.h"

/* Otherwise a program that is woken by it, but has not run yet, would seem to wait for more. */
static void
an_unread_end_of_file_is_input(void **state UNUSED)
{
	int master = posix_openpt(O_RDWR | O_NOCTTY);
	char byte;

	assert_int_equal(unlockpt(master), 0);
	int slave = open(ptsname(master), O_RDWR | O_NOCTTY);

	assert_false(pty_has_input(master));
	assert_int_equal(write(master, "\x04", 1), 1);
	assert_true(pty_has_input(master));
	assert_int_equal(read(slave, &byte, 1), 0);
	assert_false(pty_has_input(master));
	assert_int_equal(write(master, "unfinished", 10), 10);
	assert_false(pty_has_input(master));
	close(slave);
	close(master);
}

int
main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(an_unread_end_of_file_is_input) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
