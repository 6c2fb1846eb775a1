#include "agent/contain/guards/locks.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "agent/contain/guards/entries.h"
#include "agent/contain/guards/git_process.h"
#include "lib/clock.h"

/* No process becomes git and gets to work so soon after a change. */
#define SAME_PROGRAM_S 0.0003

static struct lock *
lock_at(struct locks *locks, const char *path)
{
	for (size_t i = 0; i < locks->count; i++)
		if (strcmp(locks->items[i].path, path) == 0)
			return &locks->items[i];
	return NULL;
}

static struct lock *
checkout_of(struct locks *locks, pid_t thread)
{
	for (size_t i = 0; i < locks->count; i++)
		if (locks->items[i].holder == thread && locks->items[i].checkout != NULL)
			return &locks->items[i];
	return NULL;
}

static void
forget_lock(struct locks *locks, struct lock *lock)
{
	if (lock->checkout != NULL)
		checkout_free(lock->checkout);
	free(lock->path);
	*lock = locks->items[--locks->count];
}

static void
conclude(const struct locks *locks, const struct lock *lock)
{
	const struct watch *watch = &locks->rules->watch;

	if (lock->spoilt && checkout_undo(lock->checkout, watch->reach))
		refusals_add(watch->refusals, lock->refusal,
		    "and so git's whole change to the tree (it was undone)");
	else if (lock->spoilt)
		refusals_add(watch->refusals, lock->refusal,
		    "and so git's whole change to the tree (what could not be put back is in %.*s/%s)",
		    (int)(strrchr(lock->path, '/') - lock->path), lock->path, ASIDE_NAME);
	checkout_finish(lock->checkout);
}

/* `git stash -u` starts a clean and then a reset, which stand or fall together. */
static void
conclude_clean_before(struct locks *locks, const struct lock *reset)
{
	for (struct lock *lock = locks->items; lock < locks->items + locks->count; lock++)
		if (lock->task != 0 && !lock->spoilt &&
		    lock->task == git_process_parent(reset->holder)) {
			lock->spoilt = reset->spoilt;
			lock->refusal = reset->refusal;
			conclude(locks, lock);
		}
}

static void
release_lock(struct locks *locks, struct lock *lock)
{
	if (lock->checkout != NULL) {
		conclude(locks, lock);
		conclude_clean_before(locks, lock);
	}
	forget_lock(locks, lock);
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

bool
locks_finish_tasks(struct locks *locks, bool all)
{
	bool any_left = false;

	for (size_t i = locks->count; i-- > 0;) {
		struct lock *lock = &locks->items[i];

		if (lock->task != 0 && (all || kill(lock->task, 0) == -1)) {
			checkout_finish(lock->checkout);
			forget_lock(locks, lock);
		} else {
			any_left |= lock->task != 0;
		}
	}
	return any_left;
}

/* An index.lock whose holder was killed stays, as it would anywhere: the tree may be half done. */
void
locks_drop_abandoned(struct locks *locks, bool all)
{
	locks_finish_tasks(locks, all);
	for (size_t i = locks->count; i-- > 0;) {
		struct lock *lock = &locks->items[i];

		if (lock->task != 0 || (!all && kill(lock->holder, 0) == 0))
			continue;
		if (lock->checkout == NULL)
			remove_lock_file(lock);
		forget_lock(locks, lock);
	}
}

static enum guard_verdict
refuse_lock(const struct locks *locks, struct hearing *hearing, const char *path, const char *why)
{
	char *shown = audit_shown_path(locks->rules->watch.reach, path);

	hearing->refusal = xasprintf("using %s, %s", shown, why);
	free(shown);
	errno = EACCES;
	return GUARD_FAIL;
}

static bool
has_room(struct locks *locks)
{
	if (locks->count == LOCKS_MAX)
		locks_drop_abandoned(locks, false);
	return locks->count < LOCKS_MAX;
}

/* The checkout that the thread makes: under an index's lock, or in a task that takes none. */
static struct lock *
find_checkout(struct locks *locks, pid_t thread)
{
	const struct reach *reach = locks->rules->watch.reach;
	struct bystander *seen = &locks->bystanders[thread % COUNT_OF(locks->bystanders)];
	struct lock *held = checkout_of(locks, thread);
	double now = clock_steady_s();

	if (held != NULL)
		return held;
	struct git_work work = seen->thread == thread && now - seen->at < SAME_PROGRAM_S
	    ? (struct git_work){ 0 }
	    : git_process_work(thread);
	if (work.master != 0)
		return checkout_of(locks, work.master);
	if (work.task == 0 || !has_room(locks)) {
		*seen = (struct bystander){ thread, now };
		return NULL;
	}
	const char *keeper = reach->git_directory != NULL ? reach->git_directory : reach->state_dir;
	locks->items[locks->count] = (struct lock){ xasprintf("%s/", keeper), thread,
		checkout_new(keeper, strlen(keeper)), work.task, .refusal = REFUSAL_CONTAINED };
	return &locks->items[locks->count++];
}

static enum guard_verdict
take_lock(struct locks *locks, struct hearing *hearing)
{
	const struct change *change = hearing->change;
	struct lock *old = lock_at(locks, change->at.path);

	if (old != NULL)
		forget_lock(locks, old);
	if (!has_room(locks))
		return refuse_lock(
		    locks, hearing, change->at.path, "since it holds too many of git's locks");
	locks->items[locks->count++] = (struct lock){ xstrdup(change->at.path), change->thread,
		hearing->role.kind == ROLE_INDEX_LOCK
		    ? checkout_new(change->at.path, hearing->role.git_length)
		    : NULL,
		.refusal = REFUSAL_CONTAINED };
	return GUARD_ALLOW;
}

/* The person's git installs its config.lock unchecked, so a command may touch only its own. */
static enum guard_verdict
check_lock(struct locks *locks, struct hearing *hearing)
{
	const struct change *change = hearing->change;
	const struct place *at = &change->at;
	bool exists = at->folder == -1 || entry_type(at->folder, at->name) != 0;
	struct lock *lock = lock_at(locks, at->path);

	if (!exists && change->kind == CHANGE_OPEN && (change->flags & O_CREAT))
		return take_lock(locks, hearing);
	if (exists && change->kind == CHANGE_OPEN && (change->flags & O_EXCL)) {
		errno = EEXIST;
		return GUARD_FAIL;
	}
	if (change->kind == CHANGE_REMOVE && lock != NULL) {
		release_lock(locks, lock);
		return GUARD_ALLOW;
	}
	if (hearing->role.kind == ROLE_INDEX_LOCK ||
	    (change->kind == CHANGE_REMOVE && (!exists || !hearing->role.is_own)) ||
	    (lock != NULL && (change->kind == CHANGE_OPEN || change->kind == CHANGE_METADATA)))
		return GUARD_ALLOW;
	return refuse_lock(locks, hearing, at->path, "which is another program's");
}

/*
 * After a refusal git is left to go on, since it dies at once of some failures, and then leaves a
 * rebase begun and an autostash unapplied. It is stopped when it installs its index, which comes
 * before it moves HEAD.
 */
static enum guard_verdict
check_in_checkout(struct locks *locks, struct lock *lock, struct hearing *hearing)
{
	const struct change *change = hearing->change;

	/* A task has been undone already. */
	if (lock->spoilt && lock->task != 0) {
		errno = EACCES;
		return GUARD_FAIL;
	}
	enum guard_verdict verdict = rules_judge(locks->rules, hearing);
	/* One such failure is that of mkdir. The folder stays empty, and goes with the rest. */
	if (verdict == GUARD_FAIL && change->kind != CHANGE_MAKE_FOLDER)
		return verdict;
	/* `git apply` would report success. What is refused instead is the file to go in it. */
	if (verdict == GUARD_FAIL && lock->task != 0) {
		free(hearing->refusal);
		hearing->refusal = NULL;
	}
	verdict = checkout_record(lock->checkout, change);
	if (verdict == GUARD_FAIL && !lock->spoilt && hearing->refusal == NULL) {
		const char *reason = strerror(errno);
		char *shown = audit_shown_path(locks->rules->watch.reach, change->at.path);

		hearing->refusal = xasprintf("changing %s with no way back (%s)", shown, reason);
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

enum guard_verdict
locks_check(struct locks *locks, struct hearing *hearing)
{
	const struct change *change = hearing->change;
	bool may_begin = hearing->role.kind <= ROLE_TOOL && change->kind != CHANGE_METADATA;
	struct lock *held =
	    may_begin ? find_checkout(locks, change->thread) : checkout_of(locks, change->thread);
	struct lock *moved =
	    change->kind == CHANGE_RENAME ? lock_at(locks, change->from.path) : NULL;

	hearing->in_checkout = held != NULL;
	hearing->in_task = held != NULL && held->task != 0;
	hearing->moves_own_lock = moved != NULL;
	if (moved != NULL && moved->spoilt) {
		errno = EACCES;
		return GUARD_FAIL;
	}
	hearing->in_tree = held != NULL && moved == NULL && is_in_tree(held, hearing);
	enum guard_verdict verdict = hearing->in_tree ? check_in_checkout(locks, held, hearing)
						      : rules_judge(locks->rules, hearing);
	if (verdict != GUARD_FAIL && moved != NULL)
		release_lock(locks, moved);
	if (verdict == GUARD_ALLOW &&
	    (hearing->role.kind == ROLE_INDEX_LOCK || hearing->role.kind == ROLE_CONFIG_LOCK))
		return check_lock(locks, hearing);
	return verdict;
}

void
locks_spoil(struct locks *locks, const struct change *change, enum refusal_kind kind)
{
	/* `git mv` stops by itself, and its earlier moves are not recorded. */
	struct lock *lock =
	    change->kind == CHANGE_RENAME ? NULL : find_checkout(locks, change->thread);

	if (lock == NULL || (lock->spoilt && lock->task != 0))
		return;
	lock->spoilt = true;
	/* A note names the kinds in their order, and the undoing comes last. */
	if (kind > lock->refusal)
		lock->refusal = kind;
	if (lock->task != 0)
		conclude(locks, lock);
}
