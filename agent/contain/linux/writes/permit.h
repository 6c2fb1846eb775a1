/* Whether a change may be made. These return 0, or an errno value once the refusal is noted. */
#ifndef AGENT_CONTAIN_LINUX_WRITES_PERMIT_H
#define AGENT_CONTAIN_LINUX_WRITES_PERMIT_H

#include "agent/contain/linux/writes/target.h"

bool permit_is_writable(const struct trap *trap, const char *path);

/* Notes that `doing` something, such as "writing", to `path` was refused, and gives EACCES. */
int permit_refuse(const struct trap *trap, const char *doing, const char *path);
int permit_refuse_as(
    const struct trap *trap, enum refusal_kind kind, const char *doing, const char *path);

/*
 * `change` needs only its kind, flags and target. `from` is NULL but for a link or a rename. The
 * result is OUTCOME_DONE if the guards have made the change themselves.
 */
int permit_change(const struct trap *trap, struct change change, const struct target *at,
    const struct target *from);

/* After that, for a change to an existing file: it must reach no other name (links.h). */
int permit_in_place(const struct trap *trap, struct target *target);

#endif
