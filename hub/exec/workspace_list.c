/* workspace_list, the one tool that the hub answers by itself. */
#include "hub/exec/executors.h"
#include "lib/loop.h"

static json_t *
describe(const struct workspace *workspace)
{
	return json_build("{s:s, s:s?}", "name", workspace->name, "root", workspace->root);
}

static void
answer(void *arg)
{
	struct execution *execution = arg;
	json_t *result = registry_list(execution->hub->registry, &execution->input->who, describe);

	timer_free(execution->state);
	execution->listener->done(
	    &(struct call_reply){ OUTCOME_DONE, .result = result }, execution);
	json_decref(result);
}

static int
run(struct execution *execution, struct error *err UNUSED)
{
	execution->state = timer_new(execution->hub->base, answer, execution);
	timer_start(execution->state, 0);
	return 0;
}

static bool
cancel(void *timer, bool keep_asking UNUSED)
{
	timer_free(timer);
	return false;
}

const struct executor workspace_list_executor = { .run = run, .cancel = cancel };
