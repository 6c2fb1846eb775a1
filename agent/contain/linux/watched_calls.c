/*
 * Every write is handed back, and Landlock alone decides. So a path that is misread here costs
 * only a note. A call that would fail without the sandbox too is passed over.
 */
#include "agent/contain/linux/watched_calls.h"

#include <fcntl.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "agent/contain/guards/entries.h"
#include "agent/contain/linux/process_calls.h"
#include "agent/contain/linux/reads/lookup.h"
#include "agent/contain/write_watch.h"

static void
see_creation(const struct trap *trap, int folder, uint64_t address)
{
	struct lookup at;

	if (lookup_entry(trap, folder, address, &at) && !at.exists)
		write_watch_see(trap->state, at.real, true);
}

static void
see_open(const struct trap *trap, int folder, uint64_t address, uint64_t flags)
{
	struct lookup at;

	if ((flags & O_PATH) || !(flags & (O_ACCMODE | O_CREAT | O_TRUNC)))
		return;
	if ((flags & O_CREAT) && (flags & O_EXCL))
		see_creation(trap, folder, address);
	else if (lookup_path(trap, folder, address, &at) &&
	    (flags & (at.exists ? O_ACCMODE | O_TRUNC : O_CREAT)))
		write_watch_see(trap->state, at.real, !at.exists);
}

/* git tries to remove the folders above each file that it removes. */
static void
see_removal(const struct trap *trap, int folder, uint64_t address, bool of_folder)
{
	struct lookup at;

	if (lookup_entry(trap, folder, address, &at) && at.exists &&
	    !(of_folder && entry_holds_anything(AT_FDCWD, at.real)))
		write_watch_see(trap->state, at.real, true);
}

static void
see_rename(const struct trap *trap, int from_folder, uint64_t from, int to_folder, uint64_t to)
{
	struct lookup at;

	if (!lookup_entry(trap, from_folder, from, &at) || !at.exists)
		return;
	write_watch_see(trap->state, at.real, true);
	if (lookup_entry(trap, to_folder, to, &at))
		write_watch_see(trap->state, at.real, true);
}

static void
on_open(const struct trap *trap)
{
	const __u64 *args = trap->call.data.args;
	uint64_t flags;

	switch (trap->call.data.nr) {
	case SCMP_SYS(open):
		see_open(trap, AT_FDCWD, args[0], args[1]);
		break;
	case SCMP_SYS(creat):
		see_open(trap, AT_FDCWD, args[0], O_WRONLY | O_CREAT);
		break;
	case SCMP_SYS(truncate):
		see_open(trap, AT_FDCWD, args[0], O_WRONLY);
		break;
	case SCMP_SYS(openat2):
		if (trap_read(trap, args[2], &flags, sizeof(flags)) == 0)
			see_open(trap, (int)args[0], args[1], flags);
		break;
	default:
		see_open(trap, (int)args[0], args[1], args[2]);
	}
	trap_hand_back(trap);
}

static void
on_entry(const struct trap *trap)
{
	const __u64 *args = trap->call.data.args;

	switch (trap->call.data.nr) {
	case SCMP_SYS(mkdir):
	case SCMP_SYS(mknod):
		see_creation(trap, AT_FDCWD, args[0]);
		break;
	case SCMP_SYS(mkdirat):
	case SCMP_SYS(mknodat):
		see_creation(trap, (int)args[0], args[1]);
		break;
	case SCMP_SYS(symlink):
	case SCMP_SYS(link):
		see_creation(trap, AT_FDCWD, args[1]);
		break;
	case SCMP_SYS(symlinkat):
		see_creation(trap, (int)args[1], args[2]);
		break;
	case SCMP_SYS(linkat):
		see_creation(trap, (int)args[2], args[3]);
		break;
	case SCMP_SYS(rename):
		see_rename(trap, AT_FDCWD, args[0], AT_FDCWD, args[1]);
		break;
	case SCMP_SYS(renameat):
	case SCMP_SYS(renameat2):
		see_rename(trap, (int)args[0], args[1], (int)args[2], args[3]);
		break;
	case SCMP_SYS(unlink):
	case SCMP_SYS(rmdir):
		see_removal(trap, AT_FDCWD, args[0], trap->call.data.nr == SCMP_SYS(rmdir));
		break;
	default:
		see_removal(trap, (int)args[0], args[1], args[2] & AT_REMOVEDIR);
	}
	trap_hand_back(trap);
}

static void
on_bind(const struct trap *trap)
{
	uint64_t address = trap->call.data.args[1];
	sa_family_t family;

	if (trap_read(trap, address, &family, sizeof(family)) == 0 && family == AF_UNIX &&
	    trap->call.data.args[2] > sizeof(family))
		see_creation(trap, AT_FDCWD, address + offsetof(struct sockaddr_un, sun_path));
	trap_hand_back(trap);
}

/* clang-format off */
static const struct trap_rule rules[] = {
	PROCESS_PTY_RULE,

	TRAP_OPENS_TO_WRITE(openat, on_open, 2),
	TRAP_OPENS_TO_WRITE(open, on_open, 1),
	{ SCMP_SYS(openat2), on_open },
	{ SCMP_SYS(creat), on_open },
	{ SCMP_SYS(truncate), on_open },

	TRAP_CHANGES_TO_ENTRIES(on_entry),
	{ SCMP_SYS(bind), on_bind },
	{ 0 },
};
/* clang-format on */

const struct trap_family watched_calls = { rules };
