#include "agent/link/dispatch.h"

#include "agent/link/link.h"
#include "agent/part.h"
#include "lib/text.h"
#include "protocol/link.h"

static void
answer_ok(struct job *job)
{
	job_answer(job, json_build("{s:s}", "status", "ok"));
}

static void
cancel(struct agent *agent, struct job *job, const char *id)
{
	if (id == NULL) {
		job_failf(job, ERR_BAD_REQUEST, "\"id\" must name the request to cancel");
		return;
	}
	if (!jobs_cancel(agent, id, job))
		link_note_cancel(agent->link, id);
	answer_ok(job);
}

static const struct handler *
find_handler(const struct agent *agent, const char *name, bool for_operator)
{
	for (const struct agent_part *const *part = agent->parts; *part != NULL; part++) {
		const struct handler *handler =
		    for_operator ? (*part)->operator_actions : (*part)->tools;

		for (; handler != NULL && handler->name != NULL; handler++)
			if (text_equal(handler->name, name))
				return handler;
	}
	return NULL;
}

static void
start(struct agent *agent, const char *route, struct job *job)
{
	const char *tool = json_get_text(job_message(job), "tool");

	link_apply_guards(agent->link, job_message(job));
	if (text_equal(route, LINK_EXECUTE))
		job_execute(job, find_handler(agent, tool, false));
	else if (text_equal(route, LINK_INSPECT))
		job_inspect(job, find_handler(agent, tool, false));
	else if (text_equal(route, LINK_OPERATOR))
		job_act_for_operator(job, find_handler(agent, tool, true));
	else
		job_failf(job, ERR_NOT_FOUND, "this agent has no such route");
}

void
link_dispatch(struct agent *agent, const char *route, struct job *job)
{
	const char *id = json_get_text(job_message(job), "id");
	struct error err;

	if (text_equal(route, LINK_PING))
		answer_ok(job);
	else if (link_check_version(job_message(job), &err) == -1)
		job_fail(job, &err);
	else if (text_equal(route, LINK_CANCEL))
		cancel(agent, job, id);
	else if (link_was_cancelled(agent->link, id))
		job_failf(job, ERR_FAILED, "the hub cancelled this call, so it did not run");
	else if (job_is_in_time(job))
		start(agent, route, job);
}
