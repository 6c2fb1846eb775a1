#include "cli/client/call.h"

#include "cli/client/approval_prompt.h"
#include "lib/http/url.h"
#include "lib/text.h"

struct pending_call {
	struct approval_prompt *prompt;
	struct error *err;
	json_t *result;
	bool answered, ended;
};

static void
on_event(const char *name, json_t *data, void *arg)
{
	struct pending_call *call = arg;

	if (text_equal(name, "approval")) {
		approval_prompt_drop(call->prompt, NULL);
		approval_prompt_add(call->prompt, data);
	} else if (text_equal(name, "result") && call->result == NULL) {
		call->result = json_incref(json_object_get(data, "result"));
		call->answered = call->result != NULL;
	} else if (text_equal(name, "error")) {
		call->answered = json_to_error(data, call->err);
	}
}

static void
on_ended(const struct error *err, void *arg)
{
	struct pending_call *call = arg;

	call->ended = true;
	if (!call->answered && err != NULL)
		*call->err = *err;
	else if (!call->answered)
		error_set(call->err, ERR_OUTCOME_UNKNOWN,
		    "the hub gave no answer; the call may have run");
}

json_t *
client_call(struct client *client, const char *workspace, const char *tool, json_t *arguments_take,
    struct error *err)
{
	struct pending_call call = { .prompt = approval_prompt_new(client, stderr), .err = err };
	char *encoded_workspace = url_encode(workspace), *encoded_tool = url_encode(tool);
	struct client_stream *stream = client_follow(client, on_event, on_ended, &call, "POST",
	    arguments_take, "/api/workspaces/%s/tools/%s", encoded_workspace, encoded_tool);

	if (!client_wait(client, &call.ended)) {
		client_stream_cancel(stream);
		error_set(err, ERR_FAILED, "interrupted");
	}
	approval_prompt_free(call.prompt);
	free(encoded_workspace);
	free(encoded_tool);
	return call.result;
}
