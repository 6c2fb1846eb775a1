#include "protocol/retention.h"

#include <fcntl.h>
#include <stdbool.h>
#include <unistd.h>

#include "lib/alloc.h"
#include "lib/clock.h"
#include "lib/loop.h"

#define MAX_SPEED 48
#define TICK_S 150
#define TOLERANCE_MS INT64_C(10000)
#define REMEMBER_BEHIND_MS (90 * RETENTION_DAY_MS)

/* The file's contents. It is rewritten in place, which needs no room on the disk. */
struct record {
	int64_t now_ms;
	int64_t steady_ms; /* when it was last moved, so that two programs do not count double */
	/* The lowest reading of a system clock that was behind this one, and when it last was. */
	int64_t behind_ms, behind_at_ms;
};

struct retention {
	char *state_dir;
	struct timer *timer;
	int64_t first_ms, noted_ms, steady_ms;
};

static int64_t
least(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

static int64_t
steady_ms(void)
{
	return (int64_t)(clock_steady_s() * 1000);
}

static int
open_clock(const char *state_dir, int flags)
{
	char *path = xasprintf("%s/clock", state_dir);
	int fd = open(path, flags | O_CLOEXEC, 0600);

	free(path);
	return fd;
}

static bool
is_time(int64_t value_ms)
{
	return value_ms >= 0 && value_ms < INT64_MAX / 4;
}

static bool
read_record(int fd, struct record *record)
{
	return pread(fd, record, sizeof(*record), 0) == sizeof(*record) && record->now_ms > 0 &&
	    is_time(record->now_ms) && is_time(record->steady_ms);
}

static void
move(struct record *record, int64_t wall_ms, int64_t elapsed_ms)
{
	int64_t step_ms = MAX_SPEED * least(elapsed_ms, INT64_C(1000) * TICK_S);

	if (wall_ms < record->now_ms - TOLERANCE_MS) {
		record->behind_ms = record->behind_at_ms > record->now_ms - REMEMBER_BEHIND_MS
		    ? least(record->behind_ms, wall_ms)
		    : wall_ms;
		record->behind_at_ms = record->now_ms;
	}
	if (wall_ms > record->now_ms)
		record->now_ms += least(wall_ms - record->now_ms, step_ms);
	else
		record->now_ms -= least(record->now_ms - wall_ms, step_ms);
}

/* Returns whether it was written. If not, the clock stands still, and things are kept longer. */
static bool
advance(struct retention *retention, int flags)
{
	int fd = open_clock(retention->state_dir, O_RDWR | flags);
	int64_t now_ms = steady_ms(), since_ms = retention->steady_ms;
	struct record record;

	retention->noted_ms = clock_wall_ms();
	retention->steady_ms = now_ms;
	timer_start(retention->timer, TICK_S);
	if (fd == -1)
		return false;
	if (!read_record(fd, &record))
		record = (struct record){ .now_ms = retention->first_ms };
	if (record.steady_ms > since_ms && record.steady_ms <= now_ms)
		since_ms = record.steady_ms;
	move(&record, retention->noted_ms, now_ms - least(since_ms, now_ms));
	record.steady_ms = now_ms;

	bool written = pwrite(fd, &record, sizeof(record), 0) == sizeof(record);
	close(fd);
	return written;
}

static void
on_tick(void *retention)
{
	advance(retention, 0);
}

struct retention *
retention_new(struct event_base *base, const char *state_dir, int64_t latest_ms)
{
	struct retention *retention = xmalloc(sizeof(*retention));

	*retention = (struct retention){
		.state_dir = xstrdup(state_dir),
		.timer = timer_new(base, on_tick, retention),
		.first_ms = latest_ms > 0 ? least(latest_ms, clock_wall_ms()) : clock_wall_ms(),
		.steady_ms = steady_ms(),
	};
	advance(retention, O_CREAT);
	return retention;
}

void
retention_free(struct retention *retention)
{
	if (retention == NULL)
		return;
	advance(retention, 0);
	timer_free(retention->timer);
	free(retention->state_dir);
	free(retention);
}

void
retention_note(struct retention *retention, int64_t wall_ms)
{
	if (llabs(wall_ms - retention->noted_ms) > TOLERANCE_MS)
		advance(retention, 0);
}

int64_t
retention_cutoff_ms(const char *state_dir, int64_t keep_ms)
{
	int fd = open_clock(state_dir, O_RDONLY);
	struct record record;

	if (fd == -1)
		return 0;
	bool known = read_record(fd, &record);
	close(fd);
	if (!known)
		return 0;
	int64_t cutoff_ms = least(clock_wall_ms(), record.now_ms + TOLERANCE_MS) - keep_ms;

	/* What was stored while the system's clock was behind looks older than it is. */
	if (record.behind_at_ms > cutoff_ms && is_time(record.behind_ms))
		return least(cutoff_ms, record.behind_ms - TOLERANCE_MS);
	return cutoff_ms;
}
