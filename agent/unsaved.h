/*
 * The files that have unsaved changes in an editor, which nothing of ours may overwrite.
 *
 * A window keeps a link to each in the folder unsaved/PID.FD of the state folder. That counts for
 * as long as the process PID holds the folder open as descriptor FD. So the list needs no hub,
 * reaches every agent the moment it is written, and ends with its window however that ends.
 */
#ifndef AGENT_UNSAVED_H
#define AGENT_UNSAVED_H

#include <stdbool.h>

#include "lib/error.h"

struct unsaved;

/* Those of this moment: load them just before acting. It works in a worker process too. */
struct unsaved *unsaved_load(const char *state_dir) NEVER_NULL;
void unsaved_free(struct unsaved *unsaved);

/* Whether the file at a resolved path is one of them, under any of its names. It need not exist. */
bool unsaved_has(const struct unsaved *unsaved, const char *real_path);

/* All three for one file. ERR_CONFLICT if it has unsaved changes. */
int unsaved_check(const char *state_dir, const char *real_path, struct error *err);

#endif
