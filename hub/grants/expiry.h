/*
 * The end of timed grants. One ends as soon as either clock says so: the system's also counts while
 * the machine sleeps or is off, and the steady one cannot be set back.
 */
#ifndef HUB_GRANTS_EXPIRY_H
#define HUB_GRANTS_EXPIRY_H

#include <stdint.h>

#include "hub/core/context.h"

#define GRANT_MAX_FOR_S (366 * 86400)

struct grant_time {
	int64_t wall_ms, steady_ms;
};
struct grant_time grant_time_now(void);

/*
 * An SQL condition on a row, with those two as ?1 and ?2. A clock that reads well before a grant
 * was made says nothing about its age, so that ends it too.
 */
#define GRANT_HOLDS \
	"(expires_at IS NULL OR (?1 < expires_at AND ?2 < steady_expires_at AND ?1 > created_at - 10000))"

/* Sets the hub's `grants_expiry`. */
void grants_expiry_start(struct hub *hub);

/* Deletes those that have ended, tells subscribers, and does so again when the next one ends. */
void grants_expire(struct hub *hub);

#endif
