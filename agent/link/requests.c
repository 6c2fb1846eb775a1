#include "agent/link/requests.h"

#include "agent/link/register.h"
#include "agent/part.h"
#include "lib/text.h"
#include "protocol/link.h"

void
link_dispatch(struct agent *agent, const char *route, struct job *job)
{
	const json_t *message = job_message(job);
	const char *tool = json_get_text(message, "tool");

	link_apply_guards(agent->link, message);
	if (text_equal(route, LINK_EXECUTE))
		job_execute(job, parts_find_tool(agent, tool));
	else if (text_equal(route, LINK_INSPECT))
		job_inspect(job, parts_find_tool(agent, tool));
	else if (text_equal(route, LINK_OPERATOR))
		job_act_for_operator(job, parts_find_operator_action(agent, tool));
	else if (text_equal(route, LINK_PING))
		job_answer(job, json_build("{s:s}", "status", "ok"));
	else
		job_failf(job, ERR_NOT_FOUND, "this agent has no such route");
}
