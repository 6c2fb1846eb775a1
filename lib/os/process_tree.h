/* What the kernel tells about a process and its descendants. */
#ifndef LIB_OS_PROCESS_TREE_H
#define LIB_OS_PROCESS_TREE_H

#include <stdbool.h>
#include <sys/types.h>

#include "lib/buf.h"
#include "lib/error.h"

struct pid_list {
	pid_t *pids; /* the caller frees it */
	size_t count;
};

struct process_status {
	char state; /* R running, S sleeping, T stopped, Z dead, and so on */
	pid_t parent;
	pid_t group;
	unsigned long long started; /* with the pid, it tells one process from any other */
};

bool process_tree_status(pid_t pid, struct process_status *out);
struct pid_list process_tree_threads(pid_t pid);

/* Appends its arguments, each with its NUL. There are none if they exceed 1 MiB. */
void process_tree_arguments(pid_t pid, struct buf *out);

/* Whether it has a descriptor for what /proc calls `target`, and one that `counts`, unless NULL. */
bool process_tree_has_open(pid_t pid, const char *target, bool (*counts)(pid_t pid, int fd));

/* Whether it has the socket with that inode open. */
bool process_tree_has_socket(pid_t pid, ino_t socket);

/* Parents come before their children. It is a snapshot, which may miss the newest. */
struct pid_list process_tree_descendants(pid_t root);

/* Makes the caller the parent of its orphaned descendants. Fails if it could not list them. */
int process_tree_adopt_orphans(struct error *err);

/* What ps shows for the caller. It overwrites the program's arguments. */
void process_tree_set_title(const char *title);

#endif
