#include "agent/contain/guards/rules.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "agent/contain/guards/entries.h"
#include "agent/contain/guards/history.h"
#include "agent/contain/guards/ignored.h"
#include "agent/contain/guards/pointers.h"
#include "agent/contain/guards/scan.h"
#include "agent/contain/guards/settings.h"
#include "lib/clock.h"
#include "lib/format/git_config.h"
#include "lib/os/path.h"
#include "lib/text.h"

#define HUSKY_SCRIPT_MAX_BYTES KIB(16)

static const char *const verbs[] = {
	[CHANGE_OPEN] = "writing",
	[CHANGE_METADATA] = "changing",
	[CHANGE_MAKE_FOLDER] = "making",
	[CHANGE_MAKE_NODE] = "making",
	[CHANGE_SYMLINK] = "linking",
	[CHANGE_LINK] = "linking",
	[CHANGE_RENAME] = "moving",
	[CHANGE_REMOVE] = "removing",
	[CHANGE_REMOVE_FOLDER] = "removing",
};

static enum guard_verdict
fail(int error)
{
	errno = error;
	return GUARD_FAIL;
}

static enum guard_verdict
refuse_with(const struct rules *rules, struct hearing *hearing, const char *verb, const char *path,
    const char *why)
{
	char *shown = audit_shown_path(rules->watch.reach, path);

	hearing->refusal = xasprintf("%s %s%s", verb, shown, why);
	free(shown);
	return fail(EACCES);
}

static enum guard_verdict
refuse(const struct rules *rules, struct hearing *hearing, const char *verb, const char *path)
{
	return refuse_with(rules, hearing, verb, path, ", which could run later");
}

static mode_t
type_at(const struct place *place)
{
	return place->folder == -1 ? entry_type(AT_FDCWD, place->path)
				   : entry_type(place->folder, place->name);
}

static bool
removes(const struct change *change)
{
	return change->kind == CHANGE_REMOVE || change->kind == CHANGE_REMOVE_FOLDER;
}

static size_t
parent_length(const char *path)
{
	return (size_t)(strrchr(path, '/') - path);
}

static enum guard_verdict
refuse_change(const struct rules *rules, struct hearing *hearing)
{
	const struct change *change = hearing->change;

	/* git tries to remove the folders above each file that it removes. */
	if (change->kind == CHANGE_REMOVE_FOLDER &&
	    entry_holds_anything(change->at.folder, change->at.name))
		return fail(ENOTEMPTY);
	return refuse(rules, hearing,
	    change->kind == CHANGE_RENAME ? "writing" : verbs[change->kind], change->at.path);
}

/* The git directory of the place that is changed, if this command has made it. */
static const struct watched *
new_repository(const struct rules *rules, const struct hearing *hearing)
{
	const struct watched *watched = watch_find(
	    &rules->watch, hearing->change->at.path, hearing->role.git_length, AUDIT_REPOSITORY);

	return watched != NULL && watched->maker != 0 ? watched : NULL;
}

static void
watch_new(struct rules *rules, const struct hearing *hearing, size_t length, unsigned subjects)
{
	const char *path = hearing->change->at.path;
	struct watched *watched = watch_add(&rules->watch, path, length, subjects);

	watched->maker = hearing->change->thread;
	watched->made_at = clock_steady_s();
	watched->is_disposable = rules->watch.is_awaited &&
	    (hearing->role.in_package ||
		(strstr(path, "/.git/") == NULL &&
		    lies_in_ignored_folder(rules->watch.reach->root, path)));
}

/* In a linked worktree, its own folder under worktrees/ is the workspace's too. */
static bool
is_own(const struct rules *rules, const char *path, const struct role *role)
{
	const char *own = survey_git_directory(rules->survey);

	return role->is_own ||
	    (role->kind >= ROLE_DOT_GIT && own != NULL && strlen(own) == role->git_length &&
		strncmp(own, path, role->git_length) == 0);
}

/* What serves a subfolder alone can go with it, and so can a repository that the command made. */
static bool
may_remove(const struct rules *rules, const struct hearing *hearing)
{
	bool is_tracked = hearing->in_checkout && hearing->role.is_bare;

	return (!is_tracked && !is_own(rules, hearing->change->at.path, &hearing->role)) ||
	    new_repository(rules, hearing) != NULL;
}

static enum guard_verdict
judge_folder(
    struct rules *rules, struct hearing *hearing, const struct place *folder, const char *to)
{
	char *found;
	enum scan_result result = scan_folder(&rules->watch, folder, to, &found);

	if (result == SCAN_UNFINISHED) {
		refuse_with(rules, hearing, verbs[hearing->change->kind], folder->path,
		    ", which cannot be checked whole for files that run later");
		/* With this, mv and its like copy it file by file. */
		return fail(hearing->change->kind == CHANGE_RENAME ? EXDEV : EACCES);
	}
	if (result == SCAN_CLEAR)
		return GUARD_ALLOW;
	refuse(rules, hearing,
	    hearing->change->kind == CHANGE_RENAME ? "moving a folder with"
						   : "changing the folder of",
	    found);
	free(found);
	return fail(EACCES);
}

/* For an editor's or a client's file, and for what the survey found. */
static enum guard_verdict
judge_tool(struct rules *rules, struct hearing *hearing, bool own)
{
	const struct change *change = hearing->change;

	if (!own && watch_is_in_new_checkout(&rules->watch, change->at.path, !hearing->in_checkout))
		return GUARD_ALLOW;
	if (!own && removes(change) && !hearing->in_checkout)
		return GUARD_ALLOW;
	if (!hearing->role.is_shell)
		return refuse_change(rules, hearing);
	if (change->kind == CHANGE_MAKE_FOLDER || change->kind == CHANGE_REMOVE_FOLDER ||
	    (change->kind == CHANGE_RENAME && type_at(&change->from) == S_IFDIR))
		return GUARD_ALLOW;
	if (change->kind == CHANGE_METADATA && type_at(&change->at) == S_IFDIR)
		return judge_folder(rules, hearing, &change->at, change->at.path);
	return refuse_change(rules, hearing);
}

static enum guard_verdict
judge_dot_git(struct rules *rules, struct hearing *hearing)
{
	const struct change *change = hearing->change;
	const char *path = change->at.path;
	bool is_file_of_ours =
	    watch_find(&rules->watch, path, parent_length(path), AUDIT_DOT_GIT) != NULL;

	if (change->kind == CHANGE_MAKE_FOLDER && type_at(&change->at) == 0) {
		watch_new(rules, hearing, strlen(path), AUDIT_REPOSITORY);
		return GUARD_ALLOW;
	}
	if (change->kind == CHANGE_OPEN && !hearing->role.is_own && type_at(&change->at) == 0) {
		watch_new(rules, hearing, parent_length(path), AUDIT_DOT_GIT);
		return GUARD_ALLOW;
	}
	if ((change->kind == CHANGE_OPEN && is_file_of_ours) ||
	    (change->kind == CHANGE_METADATA &&
		(is_file_of_ours || new_repository(rules, hearing) != NULL)) ||
	    (removes(change) && may_remove(rules, hearing)))
		return GUARD_ALLOW;
	return refuse_change(rules, hearing);
}

/* `git init` tries whether links work, with tXXXXXX. */
static bool
is_trial_link(const struct change *change)
{
	return change->kind == CHANGE_SYMLINK && strcmp(change->target, "testing") == 0 &&
	    change->at.name[0] == 't' && strlen(change->at.name) == strlen("tXXXXXX");
}

/* git writes through a link, so one in a git directory would let it write anywhere. */
static bool
brings_link(const struct change *change)
{
	if (change->kind == CHANGE_SYMLINK)
		return !is_trial_link(change);
	return (change->kind == CHANGE_RENAME || change->kind == CHANGE_LINK) &&
	    change->from.path != NULL && type_at(&change->from) == S_IFLNK;
}

/* Installs a copy of what is renamed onto a config, if only harmless settings differ. */
static enum guard_verdict
install_config(struct rules *rules, struct hearing *hearing)
{
	const struct change *change = hearing->change;
	const struct place *at = &change->at, *from = &change->from;
	struct buf before = { 0 }, after = { 0 };
	mode_t type = type_at(at);
	bool is_main = strcmp(at->name, "config") == 0;
	char *objection = NULL;
	int error = 0;

	if (type != 0 && (change->flags & RENAME_NOREPLACE))
		return fail(EEXIST);
	if (type == 0 && is_main && !is_own(rules, at->path, &hearing->role))
		watch_new(rules, hearing, hearing->role.git_length, AUDIT_REPOSITORY);
	const struct watched *made = new_repository(rules, hearing);
	char *git_directory = xstrndup(at->path, hearing->role.git_length);
	struct settings_owner owner = { rules->watch.reach, git_directory,
		.is_new = is_main && made != NULL && made->maker == change->thread };

	if ((type != 0 && entry_read(at->folder, at->name, GIT_CONFIG_MAX_BYTES, &before) == -1) ||
	    entry_read(from->folder, from->name, GIT_CONFIG_MAX_BYTES, &after) == -1)
		objection = xstrdup("writing settings that cannot be checked to");
	else
		objection = settings_objection(&owner, &before, &after);
	if (owner.is_new && is_own(rules, at->path, &hearing->role))
		settings_mark_clone(&after);
	if (objection != NULL) {
		refuse_with(rules, hearing, objection, at->path, "");
		error = EACCES;
	} else if (entry_replace(at->folder, at->name, &after) == -1) {
		error = errno;
	} else {
		unlinkat(from->folder, from->name, 0);
		rules->configurer = change->thread;
	}
	free(objection);
	free(git_directory);
	buf_free(&before);
	buf_free(&after);
	return error == 0 ? GUARD_DONE : fail(error);
}

/* `git worktree move` rewrites gitdir once the checkout has gone from where that leads. */
static bool
is_stale_way_back(const struct place *at)
{
	if (strcmp(at->name, "gitdir") != 0)
		return false;
	char *folder = path_parent(at->path), *target = pointer_read(folder, at->name);
	bool stale = target != NULL && entry_type(AT_FDCWD, target) == 0 && errno == ENOENT;

	free(target);
	free(folder);
	return stale;
}

static enum guard_verdict
judge_git_setting(struct rules *rules, struct hearing *hearing)
{
	const struct change *change = hearing->change;
	const struct role *role = &hearing->role;
	const struct watched *made = new_repository(rules, hearing);
	bool own = is_own(rules, change->at.path, role);

	if ((made != NULL && made->is_disposable) ||
	    (removes(change) && may_remove(rules, hearing)) ||
	    (change->kind == CHANGE_MAKE_FOLDER && role->is_shell))
		return GUARD_ALLOW;
	/* `git init` tries on the config whether modes work. */
	if (change->kind == CHANGE_METADATA &&
	    ((made != NULL && !own) ||
		(role->kind == ROLE_CONFIG && rules->configurer == change->thread)))
		return GUARD_ALLOW;
	if (change->kind == CHANGE_RENAME && role->kind == ROLE_CONFIG &&
	    (change->flags & ~RENAME_NOREPLACE) == 0)
		return install_config(rules, hearing);
	if (change->kind != CHANGE_OPEN || own || role->kind == ROLE_FIXED ||
	    change->at.folder == -1)
		return refuse_change(rules, hearing);
	/* A new worktree's files are written in place, and so are those of a copied repository. */
	if (role->kind == ROLE_POINTER &&
	    (is_stale_way_back(&change->at) ||
		(made != NULL && (made->subjects & AUDIT_WAY_BACK) && type_at(&change->at) == 0))) {
		watch_add(&rules->watch, change->at.path, role->git_length, AUDIT_WAY_BACK);
		return GUARD_ALLOW;
	}
	if (role->kind == ROLE_CONFIG && made != NULL && type_at(&change->at) == 0)
		return GUARD_ALLOW;
	return refuse_change(rules, hearing);
}

/* The workspace's git directory, if the change would take history from it. */
static const char *
endangered_repository(const struct rules *rules, const struct change *change)
{
	const char *own = rules->watch.reach->git_directory;

	if (own == NULL)
		own = survey_git_directory(rules->survey);
	if (own == NULL || !history_is_at_stake(own, change))
		return NULL;
	const struct watched *made = watch_find(&rules->watch, own, strlen(own), AUDIT_REPOSITORY);
	return made != NULL && made->maker != 0 ? NULL : own;
}

static enum guard_verdict
judge_in_git_directory(struct rules *rules, struct hearing *hearing)
{
	const struct change *change = hearing->change;
	const struct role *role = &hearing->role;
	const char *path = change->at.path, *endangered = endangered_repository(rules, change);

	if (endangered != NULL)
		return refuse_with(rules, hearing, "removing the history in", endangered, "");
	if (brings_link(change))
		return refuse_change(rules, hearing);
	switch (role->kind) {
	case ROLE_DATA:
		/* Without it, git would go on to look in the folders above. */
		if (removes(change) && strcmp(path + role->git_length, "/HEAD") == 0 &&
		    !may_remove(rules, hearing))
			return refuse_change(rules, hearing);
		return GUARD_ALLOW;
	case ROLE_WORKTREE:
		if (change->kind == CHANGE_MAKE_FOLDER && type_at(&change->at) == 0)
			watch_new(rules, hearing, strlen(path), AUDIT_REPOSITORY | AUDIT_WAY_BACK);
		return GUARD_ALLOW;
	case ROLE_REBASE:
		if (!removes(change))
			watch_add(&rules->watch, path, role->git_length, AUDIT_REBASE);
		return GUARD_ALLOW;
	case ROLE_INDEX_LOCK:
	case ROLE_CONFIG_LOCK:
		return GUARD_ALLOW;
	case ROLE_OURS:
		return removes(change) && role->git_length > 0 && may_remove(rules, hearing)
		    ? GUARD_ALLOW
		    : refuse_change(rules, hearing);
	default:
		return judge_git_setting(rules, hearing);
	}
}

/* With a HEAD, a folder can be a bare repository, and all that is guarded in one is from then on.
 */
static enum guard_verdict
judge_head(struct rules *rules, struct hearing *hearing)
{
	const struct change *change = hearing->change;
	const struct place *at = &change->at;
	mode_t type = type_at(at);

	if (removes(change) || change->kind == CHANGE_METADATA ||
	    change->kind == CHANGE_MAKE_FOLDER || (type != 0 && type != S_IFDIR))
		return GUARD_ALLOW;
	char *folder = path_parent(at->path);
	const char *found =
	    audit_find(rules->watch.reach, at->folder, folder, AUDIT_REPOSITORY | AUDIT_REBASE);
	free(folder);
	if (found != NULL)
		return refuse_with(rules, hearing, "writing", at->path,
		    ", which would make a repository of its folder");
	watch_new(rules, hearing, parent_length(at->path), AUDIT_REPOSITORY);
	return GUARD_ALLOW;
}

/*
 * At every `npm install`, husky sets core.hooksPath and writes its own scripts anew, and the
 * install fails if it cannot. Where they are in place already, they stay, and what it writes goes
 * nowhere. GUARD_FAIL here means that this is not such a change.
 */
static enum guard_verdict
discard_reinstall(const struct rules *rules, const struct hearing *hearing)
{
	const struct change *change = hearing->change;
	const struct place *at = &change->at;
	struct buf contents = { 0 };
	struct stat info;

	if (rules->configurer == 0 || hearing->in_checkout || at->folder == -1 ||
	    strstr(at->path, "/.husky/_/") == NULL ||
	    fstatat(at->folder, at->name, &info, AT_SYMLINK_NOFOLLOW) == -1 || info.st_nlink != 1)
		return GUARD_FAIL;
	/* In a subfolder it may really go, as with `rm -r`; the install then needs approval. */
	if (change->kind == CHANGE_REMOVE && hearing->role.is_own)
		return GUARD_DONE;
	bool detached = change->kind == CHANGE_OPEN &&
	    entry_read(at->folder, at->name, HUSKY_SCRIPT_MAX_BYTES, &contents) == 0 &&
	    entry_replace(at->folder, at->name, &contents) == 0;
	buf_free(&contents);
	return detached ? GUARD_ALLOW : GUARD_FAIL;
}

static enum guard_verdict
judge_destination(struct rules *rules, struct hearing *hearing)
{
	const struct change *change = hearing->change;
	const struct role *role = &hearing->role;
	enum standing standing = survey_standing(rules->survey, change->at.path);
	enum guard_verdict discarded =
	    role->kind == ROLE_TOOL ? discard_reinstall(rules, hearing) : GUARD_FAIL;

	if (discarded != GUARD_FAIL)
		return discarded;
	if (standing >= STANDING_NESTED) {
		hearing->role.is_shell = false;
		if (judge_tool(rules, hearing, standing == STANDING_OWN) == GUARD_FAIL)
			return GUARD_FAIL;
	} else if (standing == STANDING_ON_THE_WAY &&
	    (change->kind == CHANGE_RENAME || change->kind == CHANGE_SYMLINK ||
		change->kind == CHANGE_LINK)) {
		return refuse_with(rules, hearing, "replacing", change->at.path,
		    ", which leads to what could run later");
	}
	if (role->is_head && judge_head(rules, hearing) == GUARD_FAIL)
		return GUARD_FAIL;
	if (role->kind == ROLE_NONE)
		return GUARD_ALLOW;
	if (role->kind == ROLE_TOOL)
		return judge_tool(rules, hearing, role->is_own);
	if (role->kind == ROLE_DOT_GIT)
		return judge_dot_git(rules, hearing);
	return judge_in_git_directory(rules, hearing);
}

static bool
is_guarded_source(const struct rules *rules, const struct hearing *hearing)
{
	const struct change *change = hearing->change;
	const struct place *from = &change->from;
	struct role role = role_of(rules->watch.reach, from->path);
	bool renames = change->kind == CHANGE_RENAME;

	if (survey_standing(rules->survey, from->path) != STANDING_FREE)
		return true;
	switch (role.kind) {
	case ROLE_NONE:
		return false;
	case ROLE_TOOL:
		return !(role.is_shell && type_at(from) == S_IFDIR) &&
		    !watch_is_in_new_checkout(&rules->watch, from->path, true);
	case ROLE_DATA:
		return renames && strcmp(from->path + role.git_length, "/HEAD") == 0 &&
		    is_own(rules, from->path, &role);
	case ROLE_CONFIG_LOCK:
		return !hearing->moves_own_lock;
	case ROLE_INDEX_LOCK:
	case ROLE_REBASE:
		return !renames;
	default:
		return true;
	}
}

/* One way of a rename, or a link. */
static enum guard_verdict
judge_move(struct rules *rules, struct hearing *hearing, bool arrives)
{
	const struct change *change = hearing->change;
	const struct place *from = &change->from;

	if (reach_region(rules->watch.reach, from->path) == REGION_WORKSPACE &&
	    is_guarded_source(rules, hearing))
		return refuse(rules, hearing, verbs[change->kind], from->path);
	enum guard_verdict verdict = arrives ? judge_destination(rules, hearing) : GUARD_ALLOW;
	if (verdict != GUARD_ALLOW || change->kind != CHANGE_RENAME || type_at(from) != S_IFDIR)
		return verdict;
	return judge_folder(rules, hearing, from, change->at.path);
}

enum guard_verdict
rules_judge(struct rules *rules, struct hearing *hearing)
{
	const struct reach *reach = rules->watch.reach;
	const struct change *change = hearing->change;

	if ((change->kind != CHANGE_RENAME && change->kind != CHANGE_LINK) ||
	    change->from.path == NULL)
		return judge_destination(rules, hearing);
	enum guard_verdict verdict =
	    judge_move(rules, hearing, reach_region(reach, change->at.path) == REGION_WORKSPACE);
	if (verdict != GUARD_ALLOW || change->kind != CHANGE_RENAME ||
	    !(change->flags & RENAME_EXCHANGE))
		return verdict;

	struct change back = *change;
	back.at = change->from;
	back.from = change->at;
	struct hearing other = { &back, role_of(reach, back.at.path), hearing->in_checkout };
	verdict = judge_move(rules, &other, reach_region(reach, back.at.path) == REGION_WORKSPACE);
	hearing->refusal = other.refusal;
	return verdict;
}
