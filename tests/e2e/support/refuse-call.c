/* Usage: refuse-call WHAT PROGRAM [ARG…]. Runs it on a system that lacks one of the things below.
 */
#include <errno.h>
#include <seccomp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const struct {
	const char *what, *call;
	unsigned error;
} refusals[] = {
	{ "landlock", "landlock_create_ruleset", ENOSYS },
	{ "unshare", "unshare", ENOSYS },
	{ "fsync", "fsync", ENOSYS },
	/* As Docker's default profile does. */
	{ "namespaces", "unshare", EPERM },
	{ "namespaces", "setns", EPERM },
	{ "namespaces", "mount", EPERM },
	{ "namespaces", "pidfd_getfd", EPERM },
	{ "namespaces", "kcmp", EPERM },
	/* As Yama does at level 2. */
	{ "ptrace", "process_vm_readv", EPERM },
};

int
main(int argc, char **argv)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	int rules = 0;

	for (size_t i = 0; argc >= 3 && i < sizeof(refusals) / sizeof(refusals[0]); i++)
		if (strcmp(argv[1], refusals[i].what) == 0)
			rules += seccomp_rule_add(filter, SCMP_ACT_ERRNO(refusals[i].error),
				     seccomp_syscall_resolve_name(refusals[i].call), 0) == 0;
	/* Some other supervisor holds the one listener that a process can have, as in WSL. */
	if (argc >= 3 && strcmp(argv[1], "listener") == 0)
		rules += seccomp_rule_add(filter, SCMP_ACT_ERRNO(EBUSY), SCMP_SYS(seccomp), 1,
			     SCMP_A1(SCMP_CMP_MASKED_EQ, SECCOMP_FILTER_FLAG_NEW_LISTENER,
				 SECCOMP_FILTER_FLAG_NEW_LISTENER)) == 0;
	if (rules > 0 && seccomp_load(filter) == 0)
		execv(argv[2], argv + 2);
	perror("refuse-call");
	return 1;
}
