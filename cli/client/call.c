#include "cli/client/call.h"

#include "lib/http/url.h"
#include "lib/text.h"
#include "protocol/chat.h"

struct pending_call {
	struct approval_prompt *prompt;
	struct error *err;
	json_t *result;
	bool answered, ended, connection_waits;
};

static void
on_event(const char *name, json_t *data, void *arg)
{
	struct pending_call *call = arg;

	if (text_equal(name, "approval")) {
		call->connection_waits = text_equal(json_get_text(data, "action"), "connect");
		approval_prompt_replace(call->prompt, data);
	} else if (text_equal(name, CHAT_RELEASED_EVENT)) {
		call->connection_waits = false;
		approval_prompt_drop(call->prompt, NULL);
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
client_call_asking(struct client *client, struct approval_prompt *prompt, const char *workspace,
    const char *tool, json_t *arguments_take, struct error *err)
{
	struct pending_call call = { .prompt = prompt, .err = err };
	char *encoded_workspace = url_encode(workspace), *encoded_tool = url_encode(tool);
	struct client_stream *stream = client_follow(client, on_event, on_ended, &call, "POST",
	    arguments_take, "/api/workspaces/%s/tools/%s", encoded_workspace, encoded_tool);

	if (!client_wait(client, &call.ended)) {
		client_stream_cancel(stream);
		error_set(err, ERR_FAILED, "interrupted");
	}
	if (!call.connection_waits)
		approval_prompt_drop(prompt, NULL);
	free(encoded_workspace);
	free(encoded_tool);
	return call.result;
}

json_t *
client_call(struct client *client, const char *workspace, const char *tool, json_t *arguments_take,
    struct error *err)
{
	struct approval_prompt *prompt = approval_prompt_new(client, stderr);
	json_t *result = client_call_asking(client, prompt, workspace, tool, arguments_take, err);

	approval_prompt_free(prompt);
	return result;
}
