/* When changes are judged, and when what they left is looked over. The rules are in rules.c. */
#include "agent/contain/guards/guards.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

#include "agent/contain/guards/locks.h"
#include "lib/clock.h"

/* A server may run for days, while the person makes links and changes settings. */
#define SURVEY_LIFE_S 5

/* A change is made after its check, so a settling may come between the two. */
#define CHANGE_DELAY_S 1

#define REVIEW_INTERVAL_MS 200
#define LOOP_WAIT_MS 10

struct guards {
	pthread_mutex_t mutex;
	atomic_bool settle_due;
	struct rules rules;
	struct locks locks;
	double surveyed_at, checked_at;

	/* A thread that looks over what is watched, since the command may never end. */
	pthread_t reviewer;
	pthread_cond_t wake;
	bool has_reviewer, is_reviewing, is_ending;
};

struct guards *
guards_new(const struct reach *reach, struct refusals *refusals)
{
	struct guards *guards = xmalloc(sizeof(*guards));

	*guards = (struct guards){ .mutex = PTHREAD_MUTEX_INITIALIZER,
		.rules = { .watch = { reach, refusals } },
		.locks = { &guards->rules },
		.wake = PTHREAD_COND_INITIALIZER };
	return guards;
}

static void
forget_survey(struct guards *guards)
{
	survey_free(guards->rules.survey);
	guards->rules.survey = NULL;
}

static void
forget_pending_if_made(struct guards *guards)
{
	if (clock_steady_s() - guards->checked_at > CHANGE_DELAY_S)
		guards->rules.watch.pending = 0;
}

static void
settle_if_due(struct guards *guards)
{
	if (!atomic_exchange(&guards->settle_due, false))
		return;
	locks_drop_abandoned(&guards->locks, false);
	forget_pending_if_made(guards);
	watch_settle(&guards->rules.watch, false);
	forget_survey(guards);
}

/* The loop does not wait for a long check: whoever holds the mutex settles after it. */
static void
unlock(struct guards *guards)
{
	do {
		settle_if_due(guards);
		pthread_mutex_unlock(&guards->mutex);
	} while (atomic_load(&guards->settle_due) && pthread_mutex_trylock(&guards->mutex) == 0);
}

static struct timespec
from_now(long ms)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	time.tv_nsec += ms * 1000000;
	return (
	    struct timespec){ time.tv_sec + time.tv_nsec / 1000000000, time.tv_nsec % 1000000000 };
}

static void *
review(void *arg)
{
	struct guards *guards = arg;

	pthread_mutex_lock(&guards->mutex);
	while (!guards->is_ending) {
		struct timespec due = from_now(REVIEW_INTERVAL_MS);

		if (!guards->is_reviewing) {
			pthread_cond_wait(&guards->wake, &guards->mutex);
		} else if (pthread_cond_timedwait(&guards->wake, &guards->mutex, &due) != 0) {
			forget_pending_if_made(guards);
			watch_review(&guards->rules.watch);
			guards->is_reviewing = locks_finish_tasks(&guards->locks, false) ||
			    guards->rules.watch.count > 0;
			unlock(guards);
			pthread_mutex_lock(&guards->mutex);
		}
	}
	pthread_mutex_unlock(&guards->mutex);
	return NULL;
}

static void
start_reviewing(struct guards *guards)
{
	if (!guards->has_reviewer)
		guards->has_reviewer = pthread_create(&guards->reviewer, NULL, review, guards) == 0;
	guards->is_reviewing = guards->has_reviewer;
	pthread_cond_signal(&guards->wake);
}

enum guard_verdict
guards_check(struct guards *guards, const struct change *change)
{
	struct watch *watch = &guards->rules.watch;
	struct hearing hearing = { change };
	double now = clock_steady_s();

	pthread_mutex_lock(&guards->mutex);
	if (guards->rules.survey == NULL || now - guards->surveyed_at > SURVEY_LIFE_S) {
		forget_survey(guards);
		guards->rules.survey = survey_new(watch->reach);
		guards->surveyed_at = now;
	}
	if (change->from.path == NULL ||
	    reach_region(watch->reach, change->at.path) == REGION_WORKSPACE)
		hearing.role = role_of(watch->reach, change->at.path);
	watch->pending = 0;
	enum guard_verdict verdict = locks_check(&guards->locks, &hearing);
	int error = errno;
	if (watch->pending > 0)
		guards->checked_at = clock_steady_s();
	if (hearing.refusal != NULL)
		refusals_add(watch->refusals, REFUSAL_CONTAINED, "%s", hearing.refusal);
	if (hearing.refusal != NULL && hearing.in_tree)
		locks_spoil(&guards->locks, change, REFUSAL_CONTAINED);
	free(hearing.refusal);
	if (!guards->is_reviewing && (watch->count > 0 || hearing.in_task))
		start_reviewing(guards);
	unlock(guards);
	errno = error;
	return verdict;
}

bool
guards_cover(const struct reach *reach, const char *path)
{
	struct role role = role_of(reach, path);

	if (role.is_head || (role.kind != ROLE_NONE && role.kind != ROLE_DATA))
		return true;
	struct survey *survey = survey_new(reach);
	bool covered = survey_standing(survey, path) >= STANDING_NESTED;

	survey_free(survey);
	return covered;
}

void
guards_hear_refusal(struct guards *guards, const struct change *change, enum refusal_kind kind)
{
	pthread_mutex_lock(&guards->mutex);
	locks_spoil(&guards->locks, change, kind);
	unlock(guards);
}

void
guards_begin(struct guards *guards)
{
	guards->rules.watch.is_awaited = true;
}

void
guards_settle(struct guards *guards)
{
	struct timespec limit = from_now(LOOP_WAIT_MS);

	guards->rules.watch.is_awaited = false;
	atomic_store(&guards->settle_due, true);
	if (pthread_mutex_timedlock(&guards->mutex, &limit) == 0)
		unlock(guards);
}

void
guards_free(struct guards *guards)
{
	if (guards == NULL)
		return;
	if (guards->has_reviewer) {
		pthread_mutex_lock(&guards->mutex);
		guards->is_ending = true;
		pthread_cond_signal(&guards->wake);
		pthread_mutex_unlock(&guards->mutex);
		pthread_join(guards->reviewer, NULL);
	}
	locks_drop_abandoned(&guards->locks, true);
	watch_settle(&guards->rules.watch, true);
	forget_survey(guards);
	free(guards);
}
