/* Preloaded: while the file $HOLD_SYNC exists, each sync waits, and says so on stderr. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int
fdatasync(int fildes)
{
	const char *flag = getenv("HOLD_SYNC");

	if (flag != NULL && access(flag, F_OK) == 0)
		fputs("a sync is held\n", stderr);
	while (flag != NULL && access(flag, F_OK) == 0)
		usleep(1000);
	return (int)syscall(SYS_fdatasync, fildes);
}
