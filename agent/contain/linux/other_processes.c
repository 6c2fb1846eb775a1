/* The arguments that matter are numbers, which cannot change, so an allowed call is handed back. */
#include "agent/contain/linux/other_processes.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/sandbox/linux/landlock_calls.h"
#include "lib/os/process_tree.h"

#define MAX_ANCESTORS 1024

/* The process that the agent started `pid` under; 0 if there is none, and -1 if `pid` is gone. */
static pid_t
keeper_of(pid_t pid)
{
	struct process_status status;
	pid_t at = pid;

	for (int i = 0; i < MAX_ANCESTORS && at > 0; i++) {
		if (process_tree_status(at, &status)) {
			if (status.parent == getpid())
				return at;
			at = status.parent;
		} else if (at == pid) {
			return -1;
		} else {
			at = pid; /* an ancestor has just ended, so there is a new line of them */
		}
	}
	return 0;
}

/* In a PID namespace that the command made, numbers mean other processes, and all are its own. */
static bool
has_own_numbers(pid_t caller)
{
	char path[64];
	struct stat ours, theirs;

	snprintf(path, sizeof(path), "/proc/%d/ns/pid", caller);
	return stat("/proc/self/ns/pid", &ours) == 0 && stat(path, &theirs) == 0 &&
	    ours.st_ino != theirs.st_ino;
}

static bool
is_foreign(pid_t caller, pid_t target)
{
	if (target <= 0 || target == caller)
		return false;
	pid_t keeper = keeper_of(target);

	return keeper != -1 && (keeper == 0 || keeper == target || keeper != keeper_of(caller)) &&
	    !has_own_numbers(caller);
}

/* A group goes by its leader. */
static void
judge(const struct trap *trap, pid_t target, enum refusal_kind kind, const char *doing)
{
	if (!is_foreign((pid_t)trap->call.pid, target)) {
		trap_hand_back(trap);
		return;
	}
	refusals_add(trap->confinement->refusals, kind,
	    "%s process %d, which this command did not start", doing, target);
	trap_fail(trap, EPERM);
}

static bool
landlock_bounds_signals(void)
{
	return landlock_abi() >= LANDLOCK_ABI_SCOPES;
}

static void
on_kill(const struct trap *trap)
{
	int64_t target = (pid_t)trap->call.data.args[0];

	if (target == -1 && !landlock_bounds_signals())
		trap_fail(trap, EPERM);
	else
		judge(trap, target == -1 ? 0 : (pid_t)imaxabs(target),
		    landlock_bounds_signals() ? REFUSAL_SANDBOXED : REFUSAL_CONTAINED,
		    "signalling");
}

/* Programs then use kill(). */
static void
on_signal_by_descriptor(const struct trap *trap)
{
	if (landlock_bounds_signals())
		trap_hand_back(trap);
	else
		trap_fail(trap, ENOSYS);
}

static void
on_change(const struct trap *trap)
{
	judge(trap, (pid_t)trap->call.data.args[0], REFUSAL_CONTAINED, "changing");
}

/* The first argument says whether the second is a process, a group or a user. */
static void
on_priority(const struct trap *trap)
{
	static const int ioprio_user = 3;
	const __u64 *args = trap->call.data.args;
	int user = trap->call.data.nr == SCMP_SYS(setpriority) ? PRIO_USER : ioprio_user;

	if ((int)args[0] != user) {
		judge(trap, (pid_t)args[1], REFUSAL_CONTAINED, "changing");
		return;
	}
	refusals_add(
	    trap->confinement->refusals, REFUSAL_CONTAINED, "changing all of a user's processes");
	trap_fail(trap, EPERM);
}

/* clang-format off */
#define IS_GIVEN(argument) { argument, UINT64_MAX, 0, true }

static const struct trap_rule rules[] = {
	{ SCMP_SYS(kill), on_kill, .when = { IS_GIVEN(0), IS_GIVEN(1) } },
	{ SCMP_SYS(rt_sigqueueinfo), on_kill },
	{ SCMP_SYS(pidfd_send_signal), on_signal_by_descriptor },

	/* A limit on processor time ends a process as surely as a signal. */
	{ SCMP_SYS(prlimit64), on_change, .when = { IS_GIVEN(0), IS_GIVEN(2) } },
	{ SCMP_SYS(sched_setaffinity), on_change, .when = { IS_GIVEN(0) } },
	{ SCMP_SYS(sched_setattr), on_change, .when = { IS_GIVEN(0) } },
	{ SCMP_SYS(sched_setparam), on_change, .when = { IS_GIVEN(0) } },
	{ SCMP_SYS(sched_setscheduler), on_change, .when = { IS_GIVEN(0) } },
	{ SCMP_SYS(setpriority), on_priority },
	{ SCMP_SYS(ioprio_set), on_priority },
	{ 0 },
};
/* clang-format on */

const struct trap_family other_process_calls = { rules };
