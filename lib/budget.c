#include "lib/budget.h"

#include "lib/clock.h"
#include "lib/loop.h"

#define UNSENT_CEILING_BYTES (3 * BUDGET_BYTES)
#define READER_STALL_S 3
#define SENDER_STALL_S 10
#define STALL_CHECK_S 0.25
/* Not 0, so that the loop serves others between two turns. */
#define NEXT_TURN_S 0.001

TAILQ_HEAD(share_list, budget_share);

static struct share_list holders = TAILQ_HEAD_INITIALIZER(holders); /* longest stalled first */
static struct share_list waiters = TAILQ_HEAD_INITIALIZER(waiters);
static size_t limit_bytes = BUDGET_BYTES, held_bytes, unsent_bytes;
static struct timer *turn; /* while any waits */

void
budget_set_limit(size_t bytes)
{
	limit_bytes = bytes;
}

bool
budget_has_room(void)
{
	return held_bytes < limit_bytes && TAILQ_EMPTY(&waiters);
}

static void
set_bytes(struct budget_share *share, size_t bytes)
{
	bool was_full = held_bytes >= limit_bytes;

	held_bytes = held_bytes - share->bytes + bytes;
	if (share->is_unsent)
		unsent_bytes = unsent_bytes - share->bytes + bytes;
	share->bytes = bytes;
	if (turn != NULL && was_full && held_bytes < limit_bytes)
		timer_start(turn, NEXT_TURN_S);
}

void
budget_release(struct budget_share *share)
{
	if (share->bytes > 0) {
		TAILQ_REMOVE(&holders, share, link);
		set_bytes(share, 0);
	} else if (share->waits) {
		TAILQ_REMOVE(&waiters, share, link);
		share->waits = false;
		if (TAILQ_EMPTY(&waiters)) {
			timer_free(turn);
			turn = NULL;
		}
	}
}

static void
evict(struct budget_share *share)
{
	budget_release(share);
	share->evict(share->arg);
}

static struct budget_share *
slowest_reader_but(const struct budget_share *spared)
{
	struct budget_share *share;

	TAILQ_FOREACH(share, &holders, link)
		if (share != spared && share->is_unsent && share->evict != NULL)
			break;
	return share;
}

void
budget_hold(struct budget_share *share, size_t bytes)
{
	bool grows = bytes > share->bytes;

	if (bytes <= BUDGET_SMALL_BYTES) {
		budget_release(share);
		return;
	}
	if (share->bytes == 0) {
		budget_release(share);
		share->moved_s = clock_steady_s();
		TAILQ_INSERT_TAIL(&holders, share, link);
	}
	set_bytes(share, bytes);
	for (struct budget_share *slowest; grows && share->is_unsent &&
	     unsent_bytes - bytes > UNSENT_CEILING_BYTES &&
	     (slowest = slowest_reader_but(share)) != NULL;)
		evict(slowest);
}

void
budget_note_progress(struct budget_share *share)
{
	if (share->bytes == 0)
		return;
	share->moved_s = clock_steady_s();
	TAILQ_REMOVE(&holders, share, link);
	TAILQ_INSERT_TAIL(&holders, share, link);
}

static bool
has_stalled(const struct budget_share *share)
{
	double patience_s = share->is_unsent ? READER_STALL_S : SENDER_STALL_S;

	return clock_steady_s() - share->moved_s > patience_s &&
	    (share->idle_s == NULL || share->idle_s(share->arg) > patience_s);
}

static struct budget_share *
find_stalled(void)
{
	struct budget_share *share;

	TAILQ_FOREACH(share, &holders, link)
		if (share->evict != NULL && has_stalled(share))
			break;
	return share;
}

static void
on_turn(void *arg UNUSED)
{
	bool has_room = held_bytes < limit_bytes;
	struct budget_share *share = has_room ? TAILQ_FIRST(&waiters) : find_stalled();

	timer_start(turn, share != NULL ? NEXT_TURN_S : STALL_CHECK_S);
	if (share == NULL)
		return;
	if (has_room) {
		budget_release(share);
		share->resume(share->arg);
	} else {
		evict(share);
	}
}

void
budget_wait(struct budget_share *share, struct event_base *base)
{
	budget_release(share);
	share->waits = true;
	TAILQ_INSERT_TAIL(&waiters, share, link);
	if (turn != NULL)
		return;
	turn = timer_new(base, on_turn, NULL);
	timer_start(turn, NEXT_TURN_S);
}
