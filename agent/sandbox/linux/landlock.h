/* The kernel's side of the sandbox. Functions that can fail return -1 and set errno. */
#ifndef AGENT_SANDBOX_LINUX_LANDLOCK_H
#define AGENT_SANDBOX_LINUX_LANDLOCK_H

#include <stdbool.h>

/* The first version that can allow moves between folders; stop truncation; stop signals. */
#define LANDLOCK_ABI_REFER 2
#define LANDLOCK_ABI_TRUNCATE 3
#define LANDLOCK_ABI_SCOPES 6

struct ruleset {
	int abi;
	int fd;
};

/* The running kernel's version of Landlock, or 0 if it has none. */
int landlock_abi(void);

int ruleset_open(struct ruleset *ruleset, int abi);

/* Grants an `enum access` on what `fd` refers to, and on all below it. */
int ruleset_grant(const struct ruleset *ruleset, int fd, bool is_folder, unsigned access);

/* Confines this process, and takes from root the powers that reach around the rules. */
int ruleset_enforce(const struct ruleset *ruleset);

#endif
