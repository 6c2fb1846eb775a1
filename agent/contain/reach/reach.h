/* Which paths a contained command may read and write, whatever system enforces that. */
#ifndef AGENT_CONTAIN_REACH_REACH_H
#define AGENT_CONTAIN_REACH_REACH_H

#include <stdint.h>
#include <time.h>

#include "agent/contain/reach/marks.h"
#include "agent/contain/reach/options.h"
#include "agent/contain/reach/places.h"
#include "agent/sandbox/plan.h"
#include "lib/format/json.h"

/* What holds for a whole workspace. It is used on the loop. */
struct reach_plan;

/* One command's. It never changes, so any thread may read it. All paths are resolved. */
struct reach {
	char *root, *home;
	char *git_directory; /* the repository's, which its worktrees share; or NULL */
	const char *state_dir;

	struct marks marks;
	struct path_set links, blanks, others;         /* as in survey.h */
	struct path_set client_settings, client_links; /* see protocol/clients/settings.h */
	struct plan sandboxed;
	struct places places;
	char *caches, *ways; /* see own_caches.h. NULL if there is no place for them */
	char *tmpdir;        /* NULL, or what stands in for a temporary folder that is split */
	struct timespec made;
	struct pnpm_records *pnpm_records;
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

/* On the loop, when a command or a terminal's line has ended. */
void reach_settle(const struct reach *reach);

enum region reach_region(const struct reach *reach, const char *path);

/*
 * Whether it must stay where it is, though its region is writable: it is a folder or a link on the
 * way to signalbox's own files, the workspace or anything else that is held to other rules.
 */
bool reach_is_pinned(const struct reach *reach, const char *path);

/* Whether it may be read as it is; or only through settings_filter(). */
bool reach_may_read(const struct reach *reach, const char *path);
bool reach_is_filtered(const struct reach *reach, const char *path);

/* Whether it lies in a folder of tools, caches or skills that would be open, but does not exist. */
bool reach_is_absent(const struct reach *reach, const char *path);

#endif
