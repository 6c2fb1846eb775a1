/* For tests that let the real git make repositories, in a scratch home folder. */
#ifndef TESTS_UNIT_PROTOCOL_GIT_SCRATCH_H
#define TESTS_UNIT_PROTOCOL_GIT_SCRATCH_H

#include <spawn.h>
#include <sys/wait.h>

#include "lib/os/path.h"
#include "tests/unit/scratch.h"
#include "tests/unit/unit.h"

static inline int
enter_home(void **folder)
{
	int status = enter_scratch(folder);

	unsetenv("XDG_CONFIG_HOME");
	unsetenv("GIT_CONFIG_GLOBAL");
	return status + setenv("HOME", *folder, 1);
}

static inline void
run_shell(char *line)
{
	pid_t child;
	int status;

	assert_int_equal(
	    posix_spawnp(&child, "sh", NULL, NULL, (char *[]){ "sh", "-ec", line, NULL }, environ),
	    0);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

#endif
