#include "hub/grants/expiry.h"

#include <math.h>

#include "hub/core/events.h"
#include "lib/clock.h"
#include "lib/db/db.h"
#include "lib/loop.h"

/* The timer stands still while the machine sleeps, and knows of no jump of the clock. */
#define MAX_WAIT_S 60
#define MIN_WAIT_S 0.01
#define RETRY_DELAY_S 5

struct grant_time
grant_time_now(void)
{
	return (struct grant_time){ clock_wall_ms(), (int64_t)(clock_steady_s() * 1000) };
}

/* No lookup finds one that has ended, so a failure here only leaves a row behind. */
void
grants_expire(struct hub *hub)
{
	struct grant_time now = grant_time_now();
	struct error ignored;
	json_t *rows = db_query(hub->db, &ignored,
	    "SELECT count(*) AS timed, sum(NOT " GRANT_HOLDS ") AS ended, "
	    "min(iif(" GRANT_HOLDS
	    ", min(expires_at - ?1, steady_expires_at - ?2), NULL)) AS left_ms "
	    "FROM grants WHERE expires_at IS NOT NULL",
	    "ii", now.wall_ms, now.steady_ms);
	const json_t *row = json_array_get(rows, 0);
	double wait_s = (double)json_get_integer(row, "left_ms", 0) / 1000;
	int removed = json_get_integer(row, "ended", 0) == 0
	    ? 0
	    : db_run(hub->db, &ignored, "DELETE FROM grants WHERE NOT " GRANT_HOLDS, "ii",
		  now.wall_ms, now.steady_ms);

	if (rows == NULL || removed == -1)
		timer_start(hub->grants_expiry, RETRY_DELAY_S);
	else if (json_get_integer(row, "timed", 0) > removed)
		timer_start(hub->grants_expiry, fmax(MIN_WAIT_S, fmin(wait_s, MAX_WAIT_S)));
	json_decref(rows);
	if (removed > 0)
		events_publish(hub, &(struct hub_event){ EVENT_GRANTS_CHANGED, "expired" });
}

static void
on_timer(void *hub)
{
	grants_expire(hub);
}

void
grants_expiry_start(struct hub *hub)
{
	struct grant_time now = grant_time_now();
	struct error ignored;

	/* The steady clock starts again with the machine, which leaves its deadlines too far off.
	 */
	db_run(hub->db, &ignored,
	    "UPDATE grants SET steady_expires_at = ?2 + expires_at - ?1 "
	    "WHERE steady_expires_at > ?2 + expires_at - ?1",
	    "ii", now.wall_ms, now.steady_ms);
	hub->grants_expiry = timer_new(hub->base, on_timer, hub);
	grants_expire(hub);
}
