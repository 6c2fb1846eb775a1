#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cli/up/launch.h"

void
launch_end_with_parent(pid_t parent)
{
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (getppid() != parent)
		_exit(EXIT_FAILURE);
}
