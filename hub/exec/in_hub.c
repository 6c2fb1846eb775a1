/* The tools that the hub answers by itself. */
#include "hub/exec/executors.h"
#include "lib/loop.h"

static json_t *
describe(const struct workspace *workspace)
{
	return json_build("{s:s, s:s?}", "name", workspace->name, "root", workspace->root);
}

static void
answer(struct execution *execution, json_t *result_take)
{
	timer_free(execution->state);
	execution->listener->done(
	    &(struct call_reply){ OUTCOME_DONE, .result = result_take }, execution);
	json_decref(result_take);
}

static int
answer_soon(struct execution *execution, void (*fire)(void *execution))
{
	execution->state = timer_new(execution->hub->base, fire, execution);
	timer_start(execution->state, 0);
	return 0;
}

static void
answer_list(void *arg)
{
	struct execution *execution = arg;

	answer(
	    execution, registry_list(execution->hub->registry, &execution->input->who, describe));
}

static int
list_workspaces(struct execution *execution, struct error *err UNUSED)
{
	return answer_soon(execution, answer_list);
}

/* The agent that asked makes the connection. */
static void
answer_connection(void *execution)
{
	answer(execution, json_string("Allowed"));
}

static int
allow_connection(struct execution *execution, struct error *err UNUSED)
{
	return answer_soon(execution, answer_connection);
}

static bool
cancel(void *timer, bool keep_asking UNUSED)
{
	timer_free(timer);
	return false;
}

const struct executor workspace_list_executor = { .run = list_workspaces, .cancel = cancel };
const struct executor connection_executor = { .run = allow_connection, .cancel = cancel };
