#include "agent/chat/calls/call.h"

#include <string.h>

#include "agent/chat/calls/render.h"
#include "agent/chat/calls/write_diff.h"
#include "agent/chat/defs/profiles.h"
#include "agent/chat/prompt/system.h"
#include "agent/chat/turn/turn.h"
#include "agent/undo/undo.h"
#include "lib/clock.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "lib/timer.h"
#include "protocol/tools/arguments.h"

#define DIFF_MAX_BYTES KIB(256)

struct invocation {
	struct scope *scope;
	char *call_id, *tool, *remark;
	const char *route; /* the catalog's tool; for a server's own tool, workspace_call */
	json_t *arguments; /* of the route */
	char *write_diff;  /* worked out before a write, and shown if that succeeds */
	size_t output_max;
	enum role_verdict verdict;
	double started_s;
	struct timer *refusal;
	struct undo_wait *snapshot;
	struct gate_call *gate;
	invoke_done *done;
	void *arg;
};

void
invoke_announce(struct scope *scope, const char *call_id, const char *tool, json_t *arguments)
{
	scope_emit(scope, "tool_call",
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
invoke_conclude(struct scope *scope, const char *call_id, const char *tool, const char *output,
    const struct error *err)
{
	char *text = err != NULL ? xasprintf("Error: %s%s", err->message, output) : xstrdup(output);

	scope_emit(scope, "tool_result", result_fields(call_id, tool, text, err));
	free(text);
}

static void
invocation_free(struct invocation *invocation)
{
	timer_free(invocation->refusal);
	undo_cancel(invocation->snapshot);
	gate_cancel(invocation->gate);
	json_decref(invocation->arguments);
	free(invocation->call_id);
	free(invocation->tool);
	free(invocation->remark);
	free(invocation->write_diff);
	free(invocation);
}

void
invoke_cancel(struct invocation *invocation)
{
	struct error err;

	if (invocation == NULL)
		return;
	error_set(
	    &err, ERR_OUTCOME_UNKNOWN, "the turn was stopped; this call may have run in part");
	invoke_conclude(invocation->scope, invocation->call_id, invocation->tool, "", &err);
	invocation_free(invocation);
}

static void
describe_ending(struct invocation *invocation, const struct gate_ending *ending, struct buf *output)
{
	if (ending->result == NULL) {
		buf_printf(output, "Error: %s", ending->err.message);
	} else {
		if (json_get_bool(ending->result, "isError", false))
			buf_puts(output, "Error: ");
		results_render(invocation->route, ending->result, invocation->output_max, output);
		if (text_equal(invocation->route, "agent_read_file"))
			prompt_add_folder_instructions(
			    invocation->scope, json_get_or_empty(ending->result, "path"), output);
	}
	if (invocation->remark != NULL)
		buf_puts(output, invocation->remark);
}

static void
on_ended(const struct gate_ending *ending, void *arg)
{
	struct invocation *invocation = arg;
	const char *diff = json_get_text(ending->result, "diff");
	const char *path = json_get_text(ending->result, "path");
	struct buf output = { 0 }, shown_diff = { 0 };

	invocation->gate = NULL;
	describe_ending(invocation, ending, &output);

	json_t *fields = result_fields(invocation->call_id, invocation->tool, buf_text(&output),
	    ending->result == NULL ? &ending->err : NULL);
	json_object_set_new(fields, "ms",
	    json_integer((json_int_t)((clock_steady_s() - invocation->started_s) * 1000)));
	if (json_get_bool(ending->result, "isError", false) ||
	    !json_get_bool(ending->result, "success", true))
		json_object_set_new(fields, "ok", json_false());
	if (path != NULL) {
		json_object_set_new(fields, "path", json_text(path));
		write_diff_note(invocation->scope->chat->turn, invocation->route, ending->result);
	}
	if (ending->result != NULL && invocation->write_diff != NULL)
		diff = invocation->write_diff;
	if (diff != NULL) {
		text_clip(&shown_diff, diff, strlen(diff), DIFF_MAX_BYTES);
		json_object_set_new(fields, "diff", json_take_buf(&shown_diff));
	}
	scope_emit(invocation->scope, "tool_result", fields);
	invocation->done(ending, buf_text(&output), invocation->arg);
	buf_free(&output);
	invocation_free(invocation);
}

static void
on_held(json_t *approval, void *arg)
{
	struct invocation *invocation = arg;

	scope_emit(invocation->scope, "approval",
	    json_build("{s:s, s:O}", "call_id", invocation->call_id, "approval", approval));
}

static void
send_call(struct invocation *invocation)
{
	static const struct gate_handlers handlers = { on_held, on_ended };
	struct chat *chat = invocation->scope->chat;
	const struct authority *authority = &chat->turn->authority;
	struct gate_request request = {
		.ticket = authority->ticket,
		.mode = invocation->verdict == ROLE_ASKS ? MODE_MANUAL : authority->mode,
		.read_only = roles_are_read_only(invocation->scope->roles),
		.tool = invocation->route,
		.arguments = invocation->arguments,
	};

	invocation->write_diff =
	    write_diff_make(chat->turn, invocation->route, invocation->arguments);
	invocation->gate = gate_start(chat->agent, &request, &handlers, invocation);
}

static void
on_snapshot(const struct error *err, void *arg)
{
	struct invocation *invocation = arg;
	struct chat *chat = invocation->scope->chat;

	invocation->snapshot = NULL;
	chat->turn->snapshot = err == NULL ? SNAPSHOT_TAKEN : SNAPSHOT_FAILED;
	if (err != NULL)
		chat_notice(chat, "warning", "/undo will not cover this turn: %s", err->message);
	send_call(invocation);
}

static void
on_refusal(void *arg)
{
	struct invocation *invocation = arg;
	struct gate_ending ending = { 0 };

	error_set(&ending.err, ERR_DENIED, "this agent's definition does not allow that use of %s",
	    invocation->tool);
	on_ended(&ending, invocation);
}

static enum role_verdict
judge(const struct scope *scope, const char *tool, const json_t *arguments)
{
	enum role_verdict verdict = roles_judge(scope->chat->agent, scope->roles, tool, arguments);

	if (!text_equal(tool, "workspace_call"))
		return verdict;

	enum role_verdict inner = roles_judge(
	    scope->chat->agent, scope->roles, json_get_or_empty(arguments, "tool"), arguments);
	return inner > verdict ? inner : verdict;
}

static void
choose_route(struct invocation *invocation, json_t *arguments)
{
	const struct tool *tool = catalog_find(invocation->tool);

	if (tool == NULL) {
		invocation->route = "workspace_call";
		invocation->arguments =
		    json_build("{s:s, s:O}", "tool", invocation->tool, "arguments", arguments);
		return;
	}
	invocation->route = tool->name;
	invocation->arguments = json_copy(arguments);
	if (arguments_find(tool, "max_bytes") != NULL)
		json_object_set_new(invocation->arguments, "max_bytes",
		    json_integer((json_int_t)invocation->output_max));
}

struct invocation *
invoke_start(
    struct scope *scope, const struct invoke_request *request, invoke_done *done, void *arg)
{
	struct invocation *invocation = xmalloc(sizeof(*invocation));
	struct chat *chat = scope->chat;

	*invocation = (struct invocation){
		.scope = scope,
		.call_id =
		    request->call_id != NULL ? xstrdup(request->call_id) : secret_new("use_", 12),
		.tool = xstrdup(request->tool),
		.remark = xstrdup_or_null(request->remark),
		.output_max =
		    request->output_max > 0 ? request->output_max : scope_output_max(scope),
		.verdict = judge(scope, request->tool, request->arguments),
		.started_s = clock_steady_s(),
		.done = done,
		.arg = arg,
	};
	choose_route(invocation, request->arguments);
	invoke_announce(scope, invocation->call_id, invocation->tool, request->arguments);
	if (invocation->verdict == ROLE_DENIES) {
		invocation->refusal = timer_new(chat->agent->base, on_refusal, invocation);
		timer_start(invocation->refusal, 0);
	} else if (chat->turn->snapshot == SNAPSHOT_NONE && !roles_are_read_only(scope->roles) &&
	    (catalog_find(invocation->route)->traits & TOOL_CHANGES) != 0) {
		invocation->snapshot =
		    undo_before_changes(chat->agent, chat->record.id, on_snapshot, invocation);
	} else {
		send_call(invocation);
	}
	return invocation;
}
