#include "agent/contain/reach/reach.h"

#include "agent/sandbox/git.h"

struct reach_plan {
	const struct plan *sandboxed;
};

static const struct plan *scaffold;

struct reach_plan *
reach_plan_new(const struct plan *sandboxed, const struct reach_options *options UNUSED)
{
	struct reach_plan *plan = xmalloc(sizeof(*plan));

	scaffold = plan->sandboxed = sandboxed;
	return plan;
}

void
reach_plan_free(struct reach_plan *plan)
{
	free(plan);
}

void
reach_plan_set_environment(struct reach_plan *plan UNUSED, const json_t *variables UNUSED)
{
}

struct reach *
reach_new(struct reach_plan *plan, const json_t *workspaces UNUSED)
{
	struct reach *reach = xmalloc(sizeof(*reach));

	*reach = (struct reach){ xstrdup(plan->sandboxed->root), xstrdup(plan->sandboxed->home),
		git_directory(plan->sandboxed->root) };
	return reach;
}

void
reach_free(struct reach *reach)
{
	free(reach->root);
	free(reach->home);
	free(reach->git_directory);
	free(reach);
}

void
reach_add_variables(const struct reach *reach UNUSED, json_t *variables UNUSED)
{
}

enum region
reach_region(const struct reach *reach, const char *path)
{
	if (!(plan_access(scaffold, path) & ACCESS_WRITE))
		return REGION_CLOSED;
	if (path_is_within(path, reach->root) ||
	    (reach->git_directory != NULL && path_is_within(path, reach->git_directory)))
		return REGION_WORKSPACE;
	return plan_is_temporary(scaffold, path, false) ? REGION_SCRATCH : REGION_SANDBOXED;
}

bool
reach_is_pinned(const struct reach *reach, const char *path)
{
	return path_is_within(reach->root, path);
}

bool
reach_may_read(const struct reach *reach UNUSED, const char *path)
{
	return plan_access(scaffold, path) & ACCESS_READ;
}
