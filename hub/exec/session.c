#include "hub/exec/session.h"

#include "policy/readers.h"
#include "protocol/facts.h"

static bool
is_chat(const struct caller *who)
{
	return who->session[0] != '\0' && who->client[0] == '\0';
}

void
session_mark(json_t *message, const struct caller *who)
{
	if (is_chat(who))
		json_object_set_new(message, "session", json_text(who->session));
}

void
session_mark_call(json_t *message, const struct call_input *input)
{
	const struct policy_question question = call_input_question(input);

	if (!is_chat(&input->who) || input->tool == NULL)
		return;
	session_mark(message, &input->who);
	if ((input->tool->traits & TOOL_RUNS_CODE) != 0 && readers_cover(&question))
		json_object_set_new(message, "reads_only", json_true());
	if (json_get_text(input->facts, FACT_NO_COPY) != NULL)
		json_object_set_new(message, "needs_no_copy", json_true());
}
