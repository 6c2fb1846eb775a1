#include "agent/chat/calls/tool_call.h"

#include <string.h>

#include "agent/chat/calls/known_files.h"
#include "agent/chat/defs/permissions.h"
#include "agent/chat/defs/profiles.h"
#include "agent/chat/prompt/system_prompt.h"
#include "agent/undo/undo.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "protocol/tools/arguments.h"
#include "protocol/tools/catalog.h"
#include "protocol/tools/render.h"

#define DIFF_MAX_BYTES KIB(256)

struct tool_call {
	struct conversation *conv;
	char *call_id, *tool, *suffix;
	const struct tool *route; /* the catalog's tool; for a server's own tool, workspace_call */
	json_t *arguments;        /* of the route */
	struct file_use *file_use;
	size_t output_max;
	enum permission verdict;
	bool sent_read_only;
	double started_s;
	struct timer *refusal;
	struct undo_wait *snapshot;
	struct hub_call *hub_call;
	tool_call_done *done;
	void *arg;
};

void
tool_call_emit_start(
    struct conversation *conv, const char *call_id, const char *tool, json_t *arguments)
{
	conversation_emit(conv, "tool_call",
	    json_build(
		"{s:s, s:s, s:O}", "call_id", call_id, "tool", tool, "arguments", arguments));
}

static json_t *
result_fields(const char *call_id, const char *tool, const char *output, const struct error *err)
{
	return json_build("{s:s, s:s, s:b, s:o, s:i, s:s*}", "call_id", call_id, "tool", tool, "ok",
	    err == NULL, "output", json_text(output), "ms", 0, "code",
	    err != NULL ? error_code_name(err->code) : NULL);
}

void
tool_call_emit_result(struct conversation *conv, const char *call_id, const char *tool,
    const char *output, const struct error *err)
{
	char *text = err != NULL ? xasprintf("Error: %s%s", err->message, output) : xstrdup(output);
	json_t *fields = result_fields(call_id, tool, text, err);

	conversation_emit(conv, "tool_result", fields);
	free(text);
}

static void
tool_call_free(struct tool_call *call)
{
	timer_free(call->refusal);
	undo_cancel(call->snapshot);
	hub_call_cancel(call->hub_call);
	json_decref(call->arguments);
	free(call->call_id);
	free(call->tool);
	free(call->suffix);
	file_use_free(call->file_use);
	free(call);
}

void
tool_call_cancel(struct tool_call *call)
{
	struct error err;

	if (call == NULL)
		return;
	error_set(
	    &err, ERR_OUTCOME_UNKNOWN, "the turn was stopped; this call may have run in part");
	tool_call_emit_result(call->conv, call->call_id, call->tool, "", &err);
	tool_call_free(call);
}

static void
describe_outcome(struct tool_call *call, const struct hub_call_outcome *outcome, struct buf *output)
{
	if (outcome->result == NULL) {
		buf_printf(output, "Error: %s", outcome->err.message);
	} else {
		if (json_get_bool(outcome->result, "isError", false))
			buf_puts(output, "Error: ");
		render_result(call->route, outcome->result, call->output_max, output);
		if (tool_has_chat_trait(call->route, CHAT_READS_FILE))
			system_prompt_add_folder_instructions(
			    call->conv, json_get_or_empty(outcome->result, "path"), output);
	}
	if (call->suffix != NULL)
		buf_puts(output, call->suffix);
}

static void
on_ended(const struct hub_call_outcome *outcome, void *arg)
{
	struct tool_call *call = arg;
	const char *diff = json_get_text(outcome->result, "diff");
	const char *path = json_get_text(outcome->result, "path");
	struct buf output = { 0 }, shown_diff = { 0 };

	call->hub_call = NULL;
	describe_outcome(call, outcome, &output);

	json_t *fields = result_fields(call->call_id, call->tool, buf_text(&output),
	    outcome->result == NULL ? &outcome->err : NULL);
	json_object_set_new(
	    fields, "ms", json_integer((json_int_t)((clock_steady_s() - call->started_s) * 1000)));
	if (json_get_bool(outcome->result, "isError", false) ||
	    !json_get_bool(outcome->result, "success", true))
		json_object_set_new(fields, "ok", json_false());
	if (path != NULL)
		json_object_set_new(fields, "path", json_text(path));
	const char *write_diff =
	    outcome->result != NULL ? file_use_succeeded(call->file_use) : NULL;
	if (outcome->result != NULL)
		known_files_printed(call->conv, call->route, call->arguments, outcome->result);
	if (write_diff != NULL)
		diff = write_diff;
	if (diff != NULL) {
		text_clip(&shown_diff, diff, strlen(diff), DIFF_MAX_BYTES);
		json_object_set_new(fields, "diff", json_take_buf(&shown_diff));
	}
	conversation_emit(call->conv, "tool_result", fields);
	call->done(outcome, buf_text(&output), call->arg);
	buf_free(&output);
	tool_call_free(call);
}

static void
on_held(json_t *approval, void *arg)
{
	struct tool_call *call = arg;

	conversation_emit(call->conv, "approval",
	    json_build("{s:s, s:O}", "call_id", call->call_id, "approval", approval));
}

static void
on_released(void *arg)
{
	struct tool_call *call = arg;

	conversation_emit(call->conv, "released", json_build("{s:s}", "call_id", call->call_id));
}

static void
send_call(struct tool_call *call)
{
	static const struct hub_call_handlers handlers = { on_held, on_ended, on_released };
	struct chat *chat = call->conv->chat;
	const struct authority *authority = &call->conv->turn->authority;
	struct hub_call_request request = {
		.ticket = authority->ticket,
		.session = chat->record.id,
		.mode = call->verdict == PERMISSION_ASK ? MODE_MANUAL : authority->mode,
		.read_only = profiles_are_read_only(call->conv->profiles),
		.tool = call->route->name,
		.arguments = call->arguments,
		.tag = file_use_tag(call->file_use),
	};

	call->sent_read_only = request.read_only;
	call->hub_call = hub_call_start(chat->agent, &request, &handlers, call);
}

static void
on_snapshot(json_t *result UNUSED, const struct error *err, void *arg)
{
	struct tool_call *call = arg;
	struct chat *chat = call->conv->chat;

	call->snapshot = NULL;
	if (err != NULL) {
		undo_skip_commands(chat->agent, chat->record.id);
		chat_warn(chat,
		    "/undo will not cover this turn: %s. What its file tools replace is still saved, one file at a time, or the call asks.",
		    err->message);
	}
	send_call(call);
}

static void
on_refusal(void *arg)
{
	struct tool_call *call = arg;
	struct hub_call_outcome outcome = { 0 };

	error_set(&outcome.err, ERR_DENIED, "this agent's definition does not allow that use of %s",
	    call->tool);
	on_ended(&outcome, call);
}

static void
refuse(struct tool_call *call)
{
	call->refusal = timer_new(call->conv->chat->agent->base, on_refusal, call);
	timer_start(call->refusal, 0);
}

static enum permission
judge(const struct conversation *conv, const char *tool, const json_t *arguments)
{
	enum permission verdict =
	    permissions_judge(conv->chat->agent, conv->profiles, tool, arguments);

	if (!text_equal(tool, "workspace_call"))
		return verdict;

	enum permission inner = permissions_judge(
	    conv->chat->agent, conv->profiles, json_get_or_empty(arguments, "tool"), arguments);
	return inner > verdict ? inner : verdict;
}

void
tool_call_review(struct tool_call *call)
{
	if (call == NULL || (call->snapshot == NULL && !hub_call_is_held(call->hub_call)))
		return;
	call->verdict = judge(call->conv, call->tool,
	    text_equal(call->tool, call->route->name)
		? call->arguments
		: json_object_get(call->arguments, "arguments"));
	if (call->verdict == PERMISSION_DENY) {
		undo_cancel(call->snapshot);
		hub_call_cancel(call->hub_call);
		call->snapshot = NULL;
		call->hub_call = NULL;
		refuse(call);
	} else if (call->hub_call != NULL && !call->sent_read_only &&
	    profiles_are_read_only(call->conv->profiles)) {
		/* Only the hub can tell whether it changes anything. */
		hub_call_cancel(call->hub_call);
		send_call(call);
	}
}

static void
choose_route(struct tool_call *call, json_t *arguments)
{
	const struct tool *tool = catalog_find(call->tool);

	if (tool == NULL) {
		call->route = catalog_find("workspace_call");
		call->arguments =
		    json_build("{s:s, s:O}", "tool", call->tool, "arguments", arguments);
		return;
	}
	call->route = tool;
	call->arguments = json_copy(arguments);
	if (arguments_find(tool, "max_bytes") != NULL)
		json_object_set_new(
		    call->arguments, "max_bytes", json_integer((json_int_t)call->output_max));
}

struct tool_call *
tool_call_start(struct conversation *conv, const struct tool_call_request *request,
    tool_call_done *done, void *arg)
{
	struct tool_call *call = xmalloc(sizeof(*call));
	struct chat *chat = conv->chat;

	*call = (struct tool_call){
		.conv = conv,
		.call_id =
		    request->call_id != NULL ? xstrdup(request->call_id) : secret_new("use_", 12),
		.tool = xstrdup(request->tool),
		.suffix = xstrdup_or_null(request->suffix),
		.output_max =
		    request->output_max > 0 ? request->output_max : conversation_output_max(conv),
		.verdict = judge(conv, request->tool, request->arguments),
		.file_use = file_use_new(conv),
		.started_s = clock_steady_s(),
		.done = done,
		.arg = arg,
	};
	choose_route(call, request->arguments);
	tool_call_emit_start(conv, call->call_id, call->tool, request->arguments);
	if (call->verdict == PERMISSION_DENY) {
		refuse(call);
		return call;
	}
	if (!profiles_are_read_only(conv->profiles) && (call->route->traits & TOOL_CHANGES) != 0 &&
	    !tool_has_chat_trait(call->route, CHAT_CHANGES_NO_FILE))
		call->snapshot = undo_prepare(chat->agent, chat->record.id, on_snapshot, call);
	if (call->snapshot == NULL)
		send_call(call);
	return call;
}
