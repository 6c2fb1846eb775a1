/* Taking on a caller's user and groups. The C library's calls would change them in every thread. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/contain/linux/trap/trap.h"
#include "lib/os/file.h"

#define MAX_GROUPS 1024
#define KEEP ((uid_t)-1)

struct ids {
	uid_t user;
	gid_t group, groups[MAX_GROUPS];
	int group_count;
};

/* This thread's own, while it has another's. */
static _Thread_local struct ids *own;

static int
read_ids(const struct trap *trap, struct ids *out)
{
	char path[64], *end;
	struct buf status = { 0 };
	struct error ignored;

	snprintf(path, sizeof(path), "/proc/%u/status", trap->call.pid);
	file_read(path, KIB(64), &status, &ignored);
	const char *user = strstr(buf_text(&status), "\nUid:"),
		   *group = strstr(buf_text(&status), "\nGid:"),
		   *next = strstr(buf_text(&status), "\nGroups:");
	bool found = user != NULL && group != NULL && next != NULL;

	if (found) {
		/* The effective id follows the real one. */
		(void)strtoul(strchr(user, ':') + 1, &end, 10);
		out->user = (uid_t)strtoul(end, NULL, 10);
		(void)strtoul(strchr(group, ':') + 1, &end, 10);
		out->group = (gid_t)strtoul(end, NULL, 10);
		out->group_count = 0;
		for (next = strchr(next, ':') + 1; out->group_count < MAX_GROUPS; next = end) {
			gid_t id = (gid_t)strtoul(next, &end, 10);

			if (end == next)
				break;
			out->groups[out->group_count++] = id;
		}
	}
	buf_free(&status);
	return found && trap_is_pending(trap) ? 0 : ESRCH;
}

int
trap_adopt_ids(const struct trap *trap)
{
	struct ids theirs;

	if (!atomic_load(trap->ids_vary) || own != NULL)
		return 0;
	int error = read_ids(trap, &theirs);
	if (error != 0 || (theirs.user == geteuid() && theirs.group == getegid()))
		return error;
	own = xmalloc(sizeof(*own));
	own->user = geteuid();
	own->group = getegid();
	own->group_count = getgroups(MAX_GROUPS, own->groups);
	if (syscall(SYS_setgroups, theirs.group_count, theirs.groups) == 0 &&
	    syscall(SYS_setresgid, KEEP, theirs.group, KEEP) == 0 &&
	    syscall(SYS_setresuid, KEEP, theirs.user, KEEP) == 0)
		return 0;
	trap_restore_ids();
	return EACCES;
}

void
trap_restore_ids(void)
{
	int cause = errno;

	if (own == NULL)
		return;
	syscall(SYS_setresuid, KEEP, own->user, KEEP);
	syscall(SYS_setresgid, KEEP, own->group, KEEP);
	syscall(SYS_setgroups, own->group_count, own->groups);
	free(own);
	own = NULL;
	errno = cause;
}
