/* workspace_list, the one tool that the hub answers by itself. */
#include "hub/exec/executors.h"
#include "lib/timer.h"

static void
answer(void *arg)
{
	struct execution *execution = arg;
	struct workspace **list = registry_list(execution->hub->registry, &execution->input->who);
	json_t *result = json_array();

	for (size_t i = 0; list[i] != NULL; i++)
		json_array_append_new(result,
		    json_build("{s:s, s:s?}", "name", list[i]->name, "root", list[i]->root));
	free(list);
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
