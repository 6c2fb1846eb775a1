/* Where the path of a trapped call leads. It is a guess, so what is opened is judged again. */
#ifndef AGENT_CONTAIN_LINUX_READS_LOOKUP_H
#define AGENT_CONTAIN_LINUX_READS_LOOKUP_H

#include <limits.h>

#include "agent/contain/linux/trap/trap.h"

struct lookup {
	char asked[PATH_MAX];
	char real[2 * PATH_MAX];
	bool exists;
};

/* False if it cannot be told, depends on who asks, as under /proc, or is not worth the time. */
bool lookup_path(const struct trap *trap, int folder, uint64_t address, struct lookup *lookup);

/* The same, but a link at the end is not followed. */
bool lookup_entry(const struct trap *trap, int folder, uint64_t address, struct lookup *lookup);

/* The path of one of the caller's folders, or with AT_FDCWD its current one. */
bool lookup_folder(const struct trap *trap, int folder, char path[PATH_MAX]);

#endif
