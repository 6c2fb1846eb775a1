/* Looking through a folder that is about to be renamed. */
#ifndef AGENT_CONTAIN_GUARDS_SCAN_H
#define AGENT_CONTAIN_GUARDS_SCAN_H

#include "agent/contain/guards/guards.h"
#include "agent/contain/guards/watch.h"

#define SCAN_MAX_ENTRIES 100000
#define SCAN_MAX_DEPTH 64

enum scan_result {
	SCAN_CLEAR,
	SCAN_GUARDED,
	SCAN_UNFINISHED, /* too large, or not all readable */
};

/*
 * Whether the folder holds anything that is guarded where it is, or would be at `to`; if so,
 * `found` is set to its path, for the caller to free. The repositories that would arrive are added
 * to the watch, since the command may hold their files open.
 */
enum scan_result scan_folder(
    struct watch *watch, const struct place *folder, const char *to, char **found);

#endif
