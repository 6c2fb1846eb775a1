/* Any bytes as the settings of a repository, which a contained command can make as a remote. */
#include <stdint.h>
#include <sys/stat.h>

#include "lib/os/file.h"
#include "protocol/git/hooks.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int
LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static char *folder;
	struct error err;

	if (folder == NULL) {
		mkdir("git_hooks.git", 0700);
		mkdir("git_hooks.git/refs", 0700);
		file_replace("git_hooks.git/HEAD", "", 0, 0600, &err);
		folder = xcheck(realpath("git_hooks.git", NULL));
	}
	if (file_replace("git_hooks.git/config", bytes, size, 0600, &err) == -1)
		abort();
	json_decref(xcheck(git_hooks_observe(folder)));
	return 0;
}
