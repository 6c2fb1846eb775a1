#include <limits.h>
#include <unistd.h>

#include "lib/os/path.h"

const char *
path_own_program(void)
{
	static char path[PATH_MAX];

	if (path[0] == '\0' && readlink("/proc/self/exe", path, sizeof(path) - 1) == -1)
		return NULL;
	return path;
}
