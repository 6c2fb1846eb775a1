#include "agent/contain/linux/writes/permit.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "agent/contain/guards/entries.h"
#include "agent/contain/linux/writes/broker.h"
#include "agent/contain/scratch.h"
#include "lib/os/path.h"

/* Every JVM or browser tries these. Named, they would be blamed for any failed test. */
static const char *const routine[] = { "/proc/*/coredump_filter", "/proc/*/oom_score_adj",
	"/proc/*/oom_adj" };

static const char *const verbs[] = {
	[CHANGE_OPEN] = "writing",
	[CHANGE_METADATA] = "changing the attributes of",
	[CHANGE_MAKE_FOLDER] = "creating",
	[CHANGE_MAKE_NODE] = "creating",
	[CHANGE_SYMLINK] = "creating",
	[CHANGE_LINK] = "creating",
	[CHANGE_RENAME] = "writing",
	[CHANGE_REMOVE] = "removing",
	[CHANGE_REMOVE_FOLDER] = "removing",
};

static bool
is_open(enum region region)
{
	return region == REGION_SCRATCH || region == REGION_WORKSPACE;
}

bool
permit_is_writable(const struct trap *trap, const char *path)
{
	return path[0] == '/' && is_open(reach_region(trap->confinement->reach, path));
}

/* What follows `folder` and a slash in `path`, or NULL. */
static const char *
below(const char *path, const char *folder)
{
	size_t length = strlen(folder);

	return strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

int
permit_refuse_as(
    const struct trap *trap, enum refusal_kind kind, const char *doing, const char *path)
{
	const struct reach *reach = trap->confinement->reach;
	const char *shown = below(path, reach->root), *prefix = "";

	if (shown == NULL && (shown = below(path, reach->home)) != NULL)
		prefix = "~/";
	refusals_add(trap->confinement->refusals, kind, "%s %s%s", doing, prefix,
	    shown != NULL ? shown : path);
	return EACCES;
}

static enum refusal_kind
refusal_kind_of(const struct trap *trap, const char *path)
{
	bool closed =
	    path[0] == '/' && reach_region(trap->confinement->reach, path) == REGION_CLOSED;

	if (refusals_is_written_in_passing(path))
		return REFUSAL_IN_PASSING;
	return closed ? REFUSAL_SANDBOXED : REFUSAL_CONTAINED;
}

int
permit_refuse(const struct trap *trap, const char *doing, const char *path)
{
	for (size_t i = 0; i < COUNT_OF(routine); i++)
		if (fnmatch(routine[i], path, 0) == 0)
			return EACCES;
	return permit_refuse_as(trap, refusal_kind_of(trap, path), doing, path);
}

/* The workspace may be a subfolder of the tree that git changes. */
static int
refuse_outside(const struct trap *trap, const struct change *change, const char *path)
{
	enum refusal_kind kind = refusal_kind_of(trap, path);
	int error = permit_refuse(trap, verbs[change->kind], path);

	if (kind != REFUSAL_IN_PASSING)
		guards_hear_refusal(trap->confinement->guards, change, kind);
	return error;
}

/* Whether its entry may come or go. The top of a writable tree is an entry of a closed folder. */
static bool
is_movable(const struct trap *trap, const char *path)
{
	char *parent = path_parent(path);
	bool movable =
	    permit_is_writable(trap, parent) && !reach_is_pinned(trap->confinement->reach, path);

	free(parent);
	return movable;
}

static int
permit_destination(const struct trap *trap, const struct change *change, const struct target *at)
{
	const struct reach *reach = trap->confinement->reach;
	enum region region = reach_region(reach, at->path);
	bool stays;

	if (!at->exists && path_is_within(at->path, "/proc"))
		return ENOENT; /* as for /dev/fd/N when that is closed */
	/* git tries to remove the folders above each file that it removes. */
	if (change->kind == CHANGE_REMOVE_FOLDER && path_is_within(reach->root, at->path) &&
	    entry_holds_anything(at->folder, at->name))
		return ENOTEMPTY;
	if (!is_open(region))
		return refuse_outside(trap, change, at->path);
	if (change->kind == CHANGE_METADATA) /* a temporary folder itself is not the command's */
		stays = region == REGION_WORKSPACE || !S_ISDIR(at->status.st_mode);
	else
		stays = change->kind == CHANGE_MAKE_FOLDER ||
		    (change->kind == CHANGE_OPEN && at->exists);
	if (stays || is_movable(trap, at->path))
		return 0;
	return permit_refuse_as(trap, REFUSAL_SANDBOXED, verbs[change->kind], at->path);
}

static int
permit_source(const struct trap *trap, const struct change *change, const struct target *from)
{
	bool writable = permit_is_writable(trap, from->path);
	bool readable = writable && reach_may_read(trap->confinement->reach, from->path);

	if (change->kind == CHANGE_LINK) {
		if (readable)
			return 0;
		/* Landlock's answer, on which package managers and git make a copy. */
		permit_refuse_as(trap, REFUSAL_IN_PASSING, "making a hard link to", from->path);
		return EXDEV;
	}
	if (!readable)
		return permit_refuse(trap, "moving", from->path);
	if (!is_movable(trap, from->path))
		return permit_refuse_as(trap, REFUSAL_SANDBOXED, "moving", from->path);
	return 0;
}

static struct place
place_of(const struct target *target)
{
	if (target == NULL || target->nameless)
		return (struct place){ .folder = -1 };
	return (struct place){ target->folder, strrchr(target->path, '/') + 1, target->path };
}

static bool
is_in_workspace(const struct trap *trap, const struct place *place)
{
	return place->path != NULL &&
	    reach_region(trap->confinement->reach, place->path) == REGION_WORKSPACE;
}

int
permit_change(const struct trap *trap, struct change change, const struct target *at,
    const struct target *from)
{
	change.thread = (pid_t)trap->call.pid;
	int error = permit_destination(trap, &change, at);
	if (error == 0 && from != NULL)
		error = permit_source(trap, &change, from);
	if (error == 0 && change.kind == CHANGE_RENAME && (change.flags & RENAME_EXCHANGE))
		error = permit_source(trap, &change, at);
	if (error != 0)
		return error;
	change.at = place_of(at);
	change.from = place_of(from);
	bool is_scratch = !is_in_workspace(trap, &change.at);

	if (is_scratch)
		scratch_note(trap->confinement->scratch, &change, at->exists);
	if (is_scratch && !is_in_workspace(trap, &change.from))
		return 0;
	switch (guards_check(trap->confinement->guards, &change)) {
	case GUARD_ALLOW:
		return 0;
	case GUARD_DONE:
		return OUTCOME_DONE;
	default:
		return errno != 0 ? errno : EACCES;
	}
}

int
permit_in_place(const struct trap *trap, struct target *target)
{
	const struct broker *broker = trap->state;

	if (!links_is_shared(broker->links, target) || links_unshare(target))
		return 0;
	return permit_refuse(trap, "changing the hard-linked file", target->path);
}
