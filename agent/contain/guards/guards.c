/* git's locks, and the checkouts that go on under them. What may be changed is in rules.c. */
#include "agent/contain/guards/guards.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "agent/contain/guards/checkout.h"
#include "agent/contain/guards/entries.h"
#include "agent/contain/guards/rules.h"
#include "lib/clock.h"

#define MAX_LOCKS 64

/* A server may run for days, while the person makes links and changes settings. */
#define SURVEY_LIFE_S 5

/* A change is made after its check, so a settling may come between the two. */
#define CHANGE_DELAY_S 1

/* An index.lock or a config.lock that the command holds. */
struct lock {
	char *path;
	pid_t holder;
	struct checkout *checkout; /* an index's */
	bool spoilt;               /* a change was refused, so its checkout is to be taken back */
};

struct guards {
	pthread_mutex_t mutex;
	atomic_bool settle_due;
	struct rules rules;
	double surveyed_at, checked_at;
	struct lock locks[MAX_LOCKS];
	size_t lock_count;
};

struct guards *
guards_new(const struct reach *reach, struct refusals *refusals)
{
	struct guards *guards = xmalloc(sizeof(*guards));

	*guards = (struct guards){ .mutex = PTHREAD_MUTEX_INITIALIZER,
		.rules = { .watch = { reach, refusals } } };
	return guards;
}

static struct lock *
lock_at(struct guards *guards, const char *path)
{
	for (size_t i = 0; i < guards->lock_count; i++)
		if (strcmp(guards->locks[i].path, path) == 0)
			return &guards->locks[i];
	return NULL;
}

static struct lock *
index_lock_of(struct guards *guards, pid_t thread)
{
	for (size_t i = 0; i < guards->lock_count; i++)
		if (guards->locks[i].holder == thread && guards->locks[i].checkout != NULL)
			return &guards->locks[i];
	return NULL;
}

static void
forget_lock(struct guards *guards, struct lock *lock)
{
	if (lock->checkout != NULL)
		checkout_free(lock->checkout);
	free(lock->path);
	*lock = guards->locks[--guards->lock_count];
}

static void
take_back(const struct guards *guards, const struct lock *lock)
{
	const struct watch *watch = &guards->rules.watch;

	refusals_add(watch->refusals, REFUSAL_CONTAINED,
	    "and so git's whole change to the tree (%s)",
	    checkout_undo(lock->checkout, watch->reach)
		? "it was undone"
		: "what could not be put back is in " ASIDE_NAME " in the git directory");
}

static void
release_lock(struct guards *guards, struct lock *lock)
{
	if (lock->spoilt)
		take_back(guards, lock);
	if (lock->checkout != NULL)
		checkout_finish(lock->checkout);
	forget_lock(guards, lock);
}

static void
remove_lock_file(const struct lock *lock)
{
	const char *name;
	int folder = entry_locate(lock->path, &name);

	if (folder != -1) {
		unlinkat(folder, name, 0);
		close(folder);
	}
}

/* An index.lock whose holder was killed stays, as it would anywhere: the tree may be half done. */
static void
drop_abandoned_locks(struct guards *guards, bool all)
{
	for (size_t i = guards->lock_count; i-- > 0;) {
		struct lock *lock = &guards->locks[i];

		if (!all && kill(lock->holder, 0) == 0)
			continue;
		if (lock->checkout == NULL)
			remove_lock_file(lock);
		forget_lock(guards, lock);
	}
}

static enum guard_verdict
refuse_lock(const struct guards *guards, struct hearing *hearing, const char *path, const char *why)
{
	char *shown = audit_shown_path(guards->rules.watch.reach, path);

	hearing->refusal = xasprintf("using %s, %s", shown, why);
	free(shown);
	errno = EACCES;
	return GUARD_FAIL;
}

static enum guard_verdict
take_lock(struct guards *guards, struct hearing *hearing)
{
	const struct change *change = hearing->change;
	struct lock *old = lock_at(guards, change->at.path);

	if (old != NULL)
		forget_lock(guards, old);
	if (guards->lock_count == MAX_LOCKS)
		drop_abandoned_locks(guards, false);
	if (guards->lock_count == MAX_LOCKS)
		return refuse_lock(
		    guards, hearing, change->at.path, "since it holds too many of git's locks");
	guards->locks[guards->lock_count++] =
	    (struct lock){ xstrdup(change->at.path), change->thread,
		    hearing->role.kind == ROLE_INDEX_LOCK
			? checkout_new(change->at.path, hearing->role.git_length)
			: NULL };
	return GUARD_ALLOW;
}

/* The person's git installs its config.lock unchecked, so a command may touch only its own. */
static enum guard_verdict
check_lock(struct guards *guards, struct hearing *hearing)
{
	const struct change *change = hearing->change;
	const struct place *at = &change->at;
	bool exists = at->folder == -1 || entry_type(at->folder, at->name) != 0;
	struct lock *lock = lock_at(guards, at->path);

	if (!exists && change->kind == CHANGE_OPEN && (change->flags & O_CREAT))
		return take_lock(guards, hearing);
	if (exists && change->kind == CHANGE_OPEN && (change->flags & O_EXCL)) {
		errno = EEXIST;
		return GUARD_FAIL;
	}
	if (change->kind == CHANGE_REMOVE && lock != NULL) {
		release_lock(guards, lock);
		return GUARD_ALLOW;
	}
	if (hearing->role.kind == ROLE_INDEX_LOCK ||
	    (change->kind == CHANGE_REMOVE && (!exists || !hearing->role.is_own)) ||
	    (lock != NULL && (change->kind == CHANGE_OPEN || change->kind == CHANGE_METADATA)))
		return GUARD_ALLOW;
	return refuse_lock(guards, hearing, at->path, "which is another program's");
}

/*
 * After a refusal git is left to go on, since it dies at once of some failures, and then leaves a
 * rebase begun and an autostash unapplied. It is stopped when it installs its index, which comes
 * before it moves HEAD.
 */
static enum guard_verdict
check_in_checkout(struct guards *guards, struct lock *lock, struct hearing *hearing)
{
	const struct change *change = hearing->change;
	enum guard_verdict verdict = rules_judge(&guards->rules, hearing);

	lock->spoilt |= hearing->refusal != NULL;
	/* One such failure is that of mkdir. The folder stays empty, and goes with the rest. */
	if (verdict == GUARD_FAIL && change->kind != CHANGE_MAKE_FOLDER)
		return verdict;
	verdict = checkout_record(lock->checkout, change);
	if (verdict == GUARD_FAIL && !lock->spoilt) {
		const char *reason = strerror(errno);
		char *shown = audit_shown_path(guards->rules.watch.reach, change->at.path);

		hearing->refusal = xasprintf("changing %s with no way back (%s)", shown, reason);
		lock->spoilt = true;
		free(shown);
	}
	return verdict;
}

/* A project may track bare repositories, for its tests. */
static bool
is_in_tree(const struct lock *lock, const struct hearing *hearing)
{
	const struct role *role = &hearing->role;

	return role->kind <= ROLE_TOOL ||
	    (role->is_bare &&
		strncmp(lock->path, hearing->change->at.path, role->git_length + 1) != 0);
}

static enum guard_verdict
check(struct guards *guards, struct hearing *hearing)
{
	const struct change *change = hearing->change;
	struct lock *held = index_lock_of(guards, change->thread);
	struct lock *moved =
	    change->kind == CHANGE_RENAME ? lock_at(guards, change->from.path) : NULL;

	hearing->in_checkout = held != NULL;
	hearing->moves_own_lock = moved != NULL;
	if (moved != NULL && moved->spoilt) {
		errno = EACCES;
		return GUARD_FAIL;
	}
	enum guard_verdict verdict = held != NULL && moved == NULL && is_in_tree(held, hearing)
	    ? check_in_checkout(guards, held, hearing)
	    : rules_judge(&guards->rules, hearing);
	if (verdict != GUARD_FAIL && moved != NULL)
		release_lock(guards, moved);
	if (verdict == GUARD_ALLOW &&
	    (hearing->role.kind == ROLE_INDEX_LOCK || hearing->role.kind == ROLE_CONFIG_LOCK))
		return check_lock(guards, hearing);
	return verdict;
}

static void
forget_survey(struct guards *guards)
{
	survey_free(guards->rules.survey);
	guards->rules.survey = NULL;
}

/* The loop never waits for a check: if one is being made, its thread settles after it. */
static void
settle_if_due(struct guards *guards)
{
	while (atomic_load(&guards->settle_due) && pthread_mutex_trylock(&guards->mutex) == 0) {
		atomic_store(&guards->settle_due, false);
		drop_abandoned_locks(guards, false);
		if (clock_steady_s() - guards->checked_at > CHANGE_DELAY_S)
			guards->rules.watch.pending = 0;
		watch_settle(&guards->rules.watch, false);
		forget_survey(guards);
		pthread_mutex_unlock(&guards->mutex);
	}
}

enum guard_verdict
guards_check(struct guards *guards, const struct change *change)
{
	const struct reach *reach = guards->rules.watch.reach;
	struct hearing hearing = { change };
	double now = clock_steady_s();

	pthread_mutex_lock(&guards->mutex);
	if (guards->rules.survey == NULL || now - guards->surveyed_at > SURVEY_LIFE_S) {
		forget_survey(guards);
		guards->rules.survey = survey_new(reach);
		guards->surveyed_at = now;
	}
	if (change->from.path == NULL || reach_region(reach, change->at.path) == REGION_WORKSPACE)
		hearing.role = role_of(reach, change->at.path);
	guards->rules.watch.pending = 0;
	enum guard_verdict verdict = check(guards, &hearing);
	int error = errno;
	if (guards->rules.watch.pending > 0)
		guards->checked_at = clock_steady_s();
	if (hearing.refusal != NULL)
		refusals_add(
		    guards->rules.watch.refusals, REFUSAL_CONTAINED, "%s", hearing.refusal);
	free(hearing.refusal);
	pthread_mutex_unlock(&guards->mutex);
	settle_if_due(guards);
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
guards_settle(struct guards *guards)
{
	atomic_store(&guards->settle_due, true);
	settle_if_due(guards);
}

void
guards_free(struct guards *guards)
{
	if (guards == NULL)
		return;
	drop_abandoned_locks(guards, true);
	watch_settle(&guards->rules.watch, true);
	forget_survey(guards);
	free(guards);
}
