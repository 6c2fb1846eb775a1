#include "lib/os/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/alloc.h"

#ifdef O_PATH
#define FOLDER_FLAGS (O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
#else
#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
#endif

int
folder_open_nofollow(const char *path, size_t length, bool create)
{
	char *names = xstrndup(path, length), *rest = NULL;
	int folder = open("/", FOLDER_FLAGS), cause = errno;

	for (char *name = strtok_r(names, "/", &rest); name != NULL && folder != -1;
	     name = strtok_r(NULL, "/", &rest)) {
		int next = openat(folder, name, FOLDER_FLAGS);

		if (next == -1 && errno == ENOENT && create &&
		    (mkdirat(folder, name, 0777) == 0 || errno == EEXIST))
			next = openat(folder, name, FOLDER_FLAGS);
		cause = errno;
		close(folder);
		folder = next;
	}
	free(names);
	errno = cause;
	return folder;
}
