/*
 * Hard links. A file with several names may have one outside, as in pnpm's store, and nothing says
 * where. Only of the names that contained commands gave it is that known.
 */
#ifndef AGENT_CONTAIN_LINUX_WRITES_LINKS_H
#define AGENT_CONTAIN_LINUX_WRITES_LINKS_H

#include "agent/contain/linux/writes/target.h"

#define LINKS_COPY_MAX_BYTES MIB(64)

/* The files that contained commands linked. When it is full, it forgets some. */
struct links;

struct links *links_new(void) NEVER_NULL;
void links_free(struct links *links);

/* Whether an existing file may have a name that no contained command gave it. */
bool links_is_shared(struct links *links, const struct target *target);

/* After a file that was not shared has got another name; and before an entry goes. */
void links_note_added(struct links *links, const struct target *source);
void links_note_removed(struct links *links, const struct target *entry);

/* Puts a copy in place of a shared file, and makes that the target. False if it cannot. */
bool links_unshare(struct target *target);

#endif
