/* The rules, built as for each version of Landlock up to the running kernel's. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/sandbox/linux/landlock.h"
#include "lib/alloc.h"
#include "tests/unit/scratch.h"
#include "tests/unit/unit.h"

enum {
	READS_POLICY = 1 << 0,
	CREATES = 1 << 1,
	MOVES = 1 << 2,
	TRUNCATES_POLICY = 1 << 3,
	SIGNALS = 1 << 4,
	READS_TOKEN = 1 << 5,
	WRITES_POLICY = 1 << 6,
	UNCONFINED = 1 << 7,
};

static bool
opens(const char *path, int flags)
{
	int fd = open(path, flags, 0600);

	return fd != -1 && close(fd) == 0;
}

static int
abilities(const struct plan *plan, int abi)
{
	int status;
	pid_t child = fork();

	if (child == 0) {
		status = landlock_enforce(plan, abi, false) == -1 ? UNCONFINED : 0;
		status |= opens("policy", O_RDONLY) ? READS_POLICY : 0;
		status |= opens("work/file", O_WRONLY | O_CREAT) ? CREATES : 0;
		status |= rename("work/file", "work/inner/file") == 0 ? MOVES : 0;
		status |= truncate("policy", 0) == 0 ? TRUNCATES_POLICY : 0;
		status |= kill(getppid(), 0) == 0 ? SIGNALS : 0;
		status |= opens("state/token", O_RDONLY) ? READS_TOKEN : 0;
		status |= opens("policy", O_WRONLY) ? WRITES_POLICY : 0;
		_exit(status);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(WIFEXITED(status));
	return WEXITSTATUS(status);
}

static void
each_version_guards_what_it_can(void **scratch)
{
	struct plan plan;

	/* The kernel is asked, so that a fault in landlock_abi() cannot skip the test. */
	long newest = syscall(SYS_landlock_create_ruleset, NULL, 0, 1);
	if (newest < 1)
		skip();
	assert_int_equal(landlock_abi(), newest);
	assert_true(mkdir("work", 0700) == 0 && mkdir("work/inner", 0700) == 0);
	assert_true(mkdir("state", 0700) == 0 && opens("state/token", O_WRONLY | O_CREAT));
	assert_true(opens("policy", O_WRONLY | O_CREAT));
	plan_init(&plan, *scratch, "/nonexistent");
	plan_guard(&plan, "state", true);
	plan_guard(&plan, "policy", false);

	for (int abi = 1; abi <= newest; abi++)
		assert_int_equal(abilities(&plan, abi),
		    READS_POLICY | CREATES | (abi >= 2 ? MOVES : 0) |
			(abi < 3 ? TRUNCATES_POLICY : 0) | (abi < 6 ? SIGNALS : 0));

	plan_clear(&plan);
}

int
main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(each_version_guards_what_it_can) };

	return cmocka_run_group_tests(tests, enter_scratch, remove_scratch);
}
