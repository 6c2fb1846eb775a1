/*
 * The executor of a client's own calls. The agent only looks at them, but for a command that comes
 * back through `signalbox exec`, which it runs as any other.
 */
#include "hub/exec/agent.h"
#include "hub/exec/executors.h"
#include "lib/text.h"
#include "protocol/facts.h"

/* Whatever the agent refuses, it refuses whatever the answer, so nobody is asked. */
static void
report(struct execution *execution, const struct call_reply *reply)
{
	struct call_reply told = *reply;

	if (reply->error != NULL)
		told.outcome = OUTCOME_NOT_SENT;
	execution->listener->done(&told, execution);
}

static void
on_inspected(const struct call_reply *reply, void *arg)
{
	struct execution *execution = arg;

	snprintf(execution->version, sizeof(execution->version), "%s",
	    reply->version != NULL ? reply->version : "");
	report(execution, reply);
}

static void
on_checked(const struct call_reply *reply, void *arg)
{
	struct execution *execution = arg;

	if (reply->error != NULL || execution->version[0] == '\0' ||
	    text_equal(reply->version, execution->version)) {
		report(execution, reply);
		return;
	}
	json_t *facts = json_build("{s:b}", FACT_PREVIEW, false);

	execution->version[0] = '\0';
	execution->listener->done(
	    &(struct call_reply){ OUTCOME_NOT_SENT, .facts = facts }, execution);
	json_decref(facts);
}

/* The agent has no tool for a fetch or for the client's own servers, but a team's policy counts. */
static int
look(struct execution *execution, bool wants_preview, const struct call_listener *listener,
    struct error *err)
{
	const struct tool *tool = execution->input->tool;

	if (tool_param(tool, PARAM_PATH) == NULL && tool_param(tool, PARAM_SHELL) == NULL)
		return agent_check_facts(execution, listener, err);
	return agent_inspect_with(execution,
	    wants_preview && tool_has_chat_trait(tool, CHAT_CHANGES_ONE_FILE), listener, err);
}

static int
inspect(struct execution *execution, struct error *err)
{
	static const struct call_listener listener = { on_inspected };

	return look(execution, execution->judgement->verdict == VERDICT_CONFIRM, &listener, err);
}

/* A file's version comes only with its preview. */
static int
check(struct execution *execution, struct error *err)
{
	static const struct call_listener listener = { on_checked };

	return look(execution, execution->version[0] != '\0', &listener, err);
}

static int
run(struct execution *execution, struct error *err)
{
	if (execution->hub->stopping)
		return error_set(err, ERR_BUSY, "the hub is stopping; the command did not run");
	return agent_executor.run(execution, err);
}

const struct executor client_executor = { inspect, run, .check = check };
