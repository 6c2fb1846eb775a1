/* Which paths a contained command may read and write, whatever system enforces that. */
#ifndef AGENT_CONTAIN_REACH_REACH_H
#define AGENT_CONTAIN_REACH_REACH_H

#include "agent/contain/reach/options.h"
#include "agent/sandbox/plan.h"
#include "lib/format/json.h"

/* What holds for a whole workspace. It is used on the loop. */
struct reach_plan;

/* One command's. It never changes, so any thread may read it. All paths are resolved. */
struct reach {
	char *root, *home;
	char *git_directory; /* the repository's, which its worktrees share; or NULL */
};

/* Where a path lies, for a write. */
enum region {
	REGION_CLOSED,    /* no sandboxed command may write there */
	REGION_SANDBOXED, /* a sandboxed one may, but no contained one: the person's caches */
	REGION_SCRATCH,   /* temporary folders and its own caches, where no name is guarded */
	REGION_WORKSPACE, /* the workspace, its git directory and `sandbox_writable` */
};

struct reach_plan *reach_plan_new(
    const struct plan *sandboxed, const struct reach_options *options);
void reach_plan_free(struct reach_plan *plan);
void reach_plan_set_environment(struct reach_plan *plan, const json_t *variables);

/* `workspaces` is from the hub's message (protocol/link.h), or NULL. */
struct reach *reach_new(struct reach_plan *plan, const json_t *workspaces);
void reach_free(struct reach *reach);

/* Sets in an object the variables that lead tools to its own caches. */
void reach_add_variables(const struct reach *reach, json_t *variables);

enum region reach_region(const struct reach *reach, const char *path);

/*
 * Whether it must stay where it is, though its region is writable: it is a folder or a link on the
 * way to signalbox's own files, the workspace or anything else that is held to other rules.
 */
bool reach_is_pinned(const struct reach *reach, const char *path);

bool reach_may_read(const struct reach *reach, const char *path);

#endif
