#include "agent/contain/linux/process_calls.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/sandbox/linux/pty_broker.h"

void
process_open_pty_peer(const struct trap *trap)
{
	pty_broker_answer(trap->listener, &trap->call);
}

/* Until now, nobody had to look up whose call it is. */
static void
note_new_ids(const struct trap *trap)
{
	if (geteuid() == 0)
		atomic_store(trap->ids_vary, true);
	trap_hand_back(trap);
}

/* clang-format off */
static const struct trap_rule rules[] = {
	PROCESS_PTY_RULE,
	/* It would type at the terminal's prompt. */
	{ SCMP_SYS(ioctl), .error = EPERM, .when = { { 1, UINT32_MAX, TIOCSTI } } },

	{ SCMP_SYS(setuid), note_new_ids },
	{ SCMP_SYS(setgid), note_new_ids },
	{ SCMP_SYS(setreuid), note_new_ids },
	{ SCMP_SYS(setregid), note_new_ids },
	{ SCMP_SYS(setresuid), note_new_ids },
	{ SCMP_SYS(setresgid), note_new_ids },

	/* Its operations never meet the filter. */
	{ SCMP_SYS(io_uring_setup), .error = ENOSYS },
	{ SCMP_SYS(io_uring_enter), .error = ENOSYS },
	{ SCMP_SYS(io_uring_register), .error = ENOSYS },

	/* The person's keyring holds secrets, and a request for a key can send a DNS query. */
	{ SCMP_SYS(add_key), .error = ENOSYS },
	{ SCMP_SYS(keyctl), .error = ENOSYS },
	{ SCMP_SYS(request_key), .error = ENOSYS },

	/* Once the agent has died, a listener of the command's own could let its calls through. */
	{ SCMP_SYS(seccomp), .error = EBUSY, .when = {
	    { 1, SECCOMP_FILTER_FLAG_NEW_LISTENER, SECCOMP_FILTER_FLAG_NEW_LISTENER } } },

	/* It seems to succeed. Otherwise the supervisor could not read this process's calls. */
	{ SCMP_SYS(prctl), .error = 0, .when = { { 0, UINT32_MAX, PR_SET_DUMPABLE } } },
	{ 0 },
};
/* clang-format on */

const struct trap_family process_calls = { rules };

int
process_drop_capabilities(bool supervises)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };
	uint32_t kept = 1U << CAP_CHOWN | 1U << CAP_DAC_OVERRIDE | 1U << CAP_FOWNER |
	    1U << CAP_FSETID | 1U << CAP_KILL | 1U << CAP_SETGID | 1U << CAP_SETUID |
	    1U << CAP_SETPCAP | 1U << CAP_NET_BIND_SERVICE |
	    (supervises ? 1U << CAP_SYS_PTRACE : 0);

	if (syscall(SYS_capget, &header, sets) == -1)
		return -1;
	sets[0].effective &= kept;
	sets[0].permitted &= kept;
	sets[0].inheritable &= kept;
	sets[1] = (struct __user_cap_data_struct){ 0 };
	return (int)syscall(SYS_capset, &header, sets);
}
