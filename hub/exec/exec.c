#include "hub/exec/exec.h"

#include "hub/workspace/agent_request.h"
#include "lib/text.h"

const struct workspace *
exec_workspace(const struct execution *execution, struct error *err)
{
	const struct call_input *input = execution->input;
	const struct workspace *workspace =
	    registry_find(execution->hub->registry, input->workspace);

	if (workspace != NULL &&
	    workspace->link_version == (input->facts_checked ? LINK_VERSION : 0) &&
	    (workspace->root == input->root || text_equal(workspace->root, input->root)))
		return workspace;
	error_set(err, ERR_UNREACHABLE, "the workspace \"%s\" was closed; the call was not sent",
	    input->workspace);
	return NULL;
}

bool
exec_cancel(const struct executor *executor, struct execution *execution, bool keep_asking)
{
	bool sent = agent_request_cancel(execution->request);

	if (execution->state != NULL)
		sent |= executor->cancel(execution->state, keep_asking);
	execution->request = NULL;
	execution->state = NULL;
	return sent;
}
