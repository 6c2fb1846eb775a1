#include "cli/chat/view.h"

#include <string.h>

#include "cli/chat/calls.h"
#include "lib/text.h"

#define BLANKS " \t\r\n"

/* A blank line stands between blocks, but not between calls. */
enum block {
	BLOCK_NONE,
	BLOCK_THINKING,
	BLOCK_TEXT,
	BLOCK_CALLS,
	BLOCK_OTHER,
};

void
chat_view_init(struct chat_view *view, FILE *to)
{
	*view = (struct chat_view){ .to = to,
		.pending = json_array(),
		.approvals = json_array(),
		.calls = json_object(),
		.flow = { to } };
}

void
chat_view_clear(struct chat_view *view)
{
	json_t *held[] = { view->turn, view->goal, view->meter, view->todos, view->settings,
		view->pending, view->approvals, view->calls, view->last_message };

	chat_text_end(&view->flow);
	for (size_t i = 0; i < COUNT_OF(held); i++)
		json_decref(held[i]);
	buf_free(&view->text);
	buf_free(&view->thinking);
	free(view->model);
}

static void
begin_block(struct chat_view *view, enum block block)
{
	if (block == (enum block)view->last_block && block != BLOCK_OTHER)
		return;
	chat_text_end(&view->flow);
	if (view->last_block != BLOCK_NONE)
		fputc('\n', view->to);
	view->last_block = block;
	view->flow.style = block == BLOCK_THINKING ? STYLE_DIM : STYLE_PLAIN;
}

void
chat_view_print(struct chat_view *view, enum style style, const char *mark, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = xvasprintf(format, args);
	va_end(args);
	if (!text_is_blank(text)) {
		begin_block(view, BLOCK_OTHER);
		chat_text_paragraph(view->to, style, mark, text, strlen(text));
	}
	free(text);
}

void
chat_view_keep(json_t **slot, json_t *event)
{
	json_incref(event);
	json_decref(*slot);
	*slot = event;
}

static size_t
position_in(const json_t *list, const char *key, const char *value)
{
	size_t at = 0;

	while (at < json_array_size(list) &&
	    !text_equal(json_get_text(json_array_get(list, at), key), value))
		at++;
	return at;
}

static void
stream(struct chat_view *view, enum block block, const char *text, size_t length)
{
	struct buf *so_far = block == BLOCK_TEXT ? &view->text : &view->thinking;
	size_t leading = so_far->length == 0 ? strspn(text, BLANKS) : 0;

	if (leading == length)
		return;
	buf_append(so_far, text + leading, length - leading);
	begin_block(view, block);
	chat_text_write(&view->flow, text + leading, length - leading);
}

static void
on_delta(struct chat_view *view, json_t *event)
{
	const json_t *text = json_object_get(event, "text"),
		     *thinking = json_object_get(event, "thinking");

	if (json_is_string(thinking) && view->shows_thinking)
		stream(view, BLOCK_THINKING, json_string_value(thinking),
		    json_string_length(thinking));
	if (json_is_string(text) && view->shows_replies)
		stream(view, BLOCK_TEXT, json_string_value(text), json_string_length(text));
}

/* The whole answer replaces its pieces, of which the last may never have come. */
static void
catch_up(struct chat_view *view, enum block block, const json_t *whole)
{
	const struct buf *shown = block == BLOCK_TEXT ? &view->text : &view->thinking;
	const char *text = json_is_string(whole) ? json_string_value(whole) : "";
	size_t leading = strspn(text, BLANKS), length = json_string_length(whole) - leading;
	size_t common = length < shown->length ? length : shown->length;

	if (memcmp(text + leading, buf_text(shown), common) != 0) {
		view->last_block = BLOCK_OTHER;
		common = 0;
	}
	if (common < length)
		stream(view, block, text + leading + common, length - common);
}

static void
end_answer(struct chat_view *view)
{
	chat_text_end(&view->flow);
	buf_truncate(&view->text, 0);
	buf_truncate(&view->thinking, 0);
	if (view->last_block == BLOCK_TEXT || view->last_block == BLOCK_THINKING)
		view->last_block = BLOCK_OTHER;
}

static void
on_assistant(struct chat_view *view, json_t *event)
{
	if (json_object_get(event, "task") != NULL)
		return;
	if (view->shows_thinking && view->text.length == 0)
		catch_up(view, BLOCK_THINKING, json_object_get(event, "thinking"));
	if (view->shows_replies || json_array_size(json_object_get(event, "calls")) > 0)
		catch_up(view, BLOCK_TEXT, json_object_get(event, "text"));
	end_answer(view);
	view->has_answered = true;
	if (json_get_text(event, "model") != NULL) {
		free(view->model);
		view->model = xstrdup(json_get_text(event, "model"));
	}
}

static void
on_pending(struct chat_view *view, json_t *event)
{
	size_t at = position_in(view->pending, "id", json_get_text(event, "id"));

	if (json_array_set(view->pending, at, event) == -1)
		json_array_append(view->pending, event);
}

static void
stop_waiting(struct chat_view *view, const char *id)
{
	json_array_remove(view->pending, position_in(view->pending, "id", id));
}

static void
on_message(struct chat_view *view, json_t *event)
{
	json_t *attachment;
	size_t i;

	stop_waiting(view, json_get_text(event, "id"));
	if (!view->shows_messages || json_object_get(event, "origin") != NULL ||
	    json_object_get(event, "task") != NULL)
		return;
	/* A command that hands its message on to the model is one message, and two events. */
	if (text_equal(json_get_text(event, "id"), json_get_text(view->last_message, "id")))
		return;
	chat_view_keep(&view->last_message, event);
	chat_view_print(view, STYLE_BOLD, "›", "%s", json_get_or_empty(event, "text"));
	json_array_foreach(json_object_get(event, "attachments"), i, attachment)
		chat_text_line(view->to, STYLE_DIM, 0, "  + %s",
		    json_get_or_empty(
			attachment, json_get_text(attachment, "path") != NULL ? "path" : "name"));
}

static void
on_call(struct chat_view *view, json_t *event)
{
	begin_block(view, BLOCK_CALLS);
	json_object_set(view->calls, json_get_or_empty(event, "call_id"), event);
	chat_show_call(view->to, event);
}

json_t *
chat_view_held(const struct chat_view *view)
{
	return json_array_get(view->approvals, 0);
}

void
chat_view_release(struct chat_view *view, const char *call_id)
{
	json_array_remove(view->approvals, position_in(view->approvals, "call_id", call_id));
}

static void
on_approval(struct chat_view *view, json_t *event)
{
	const char *id = json_get_or_empty(event, "call_id");

	chat_view_release(view, id);
	json_array_append(view->approvals, event);
}

static void
on_released(struct chat_view *view, json_t *event)
{
	chat_view_release(view, json_get_or_empty(event, "call_id"));
}

void
chat_view_note_card(struct chat_view *view, const json_t *held)
{
	if (json_get_text(json_object_get(held, "approval"), "preview") != NULL)
		json_object_set_new(
		    json_object_get(view->calls, json_get_or_empty(held, "call_id")), "previewed",
		    json_true());
}

static void
on_result(struct chat_view *view, json_t *event)
{
	const char *id = json_get_or_empty(event, "call_id");
	const json_t *call = json_object_get(view->calls, id);

	begin_block(view, BLOCK_CALLS);
	chat_show_result(view->to, call, event, json_get_bool(call, "previewed", false));
	chat_view_release(view, id);
	json_object_del(view->calls, id);
}

static void
on_todos(struct chat_view *view, json_t *event)
{
	chat_view_keep(&view->todos, event);
	if (json_array_size(json_object_get(event, "todos")) == 0)
		return;
	begin_block(view, BLOCK_CALLS);
	chat_show_todos(view->to, json_object_get(event, "todos"));
}

static void
on_goal(struct chat_view *view, json_t *event)
{
	const json_t *goal = json_object_get(event, "goal"),
		     *old = json_object_get(view->goal, "goal");
	const char *status = json_get_text(goal, "status"),
		   *reason = json_get_or_empty(goal, "reason");
	json_int_t round = json_get_integer(goal, "round", 0);
	bool has_changed = !text_equal(status, json_get_text(old, "status")) ||
	    round != json_get_integer(old, "round", 0);

	if (has_changed && text_equal(status, "met"))
		chat_view_print(
		    view, STYLE_GREEN, "◆", "Goal met in round %lld. %s", round, reason);
	else if (has_changed && text_equal(status, "paused"))
		chat_view_print(view, STYLE_AMBER, "◆", "Goal paused. %s", reason);
	else if (has_changed && status != NULL)
		chat_view_print(view, STYLE_AMBER, "◆", "Goal, round %lld of %lld: %s", round,
		    json_get_integer(goal, "max_rounds", 0),
		    *reason != '\0' ? reason : json_get_or_empty(goal, "objective"));
	chat_view_keep(&view->goal, event);
}

static void
on_notice(struct chat_view *view, json_t *event)
{
	bool is_warning = text_equal(json_get_text(event, "level"), "warning");

	chat_view_print(view, is_warning ? STYLE_AMBER : STYLE_DIM, is_warning ? "!" : NULL, "%s",
	    json_get_or_empty(event, "text"));
}

static void
on_compaction(struct chat_view *view, json_t *event)
{
	/* The reply to /compact holds the summary. */
	if (json_get_bool(event, "automatic", false))
		chat_view_print(view, STYLE_DIM, NULL,
		    "The conversation was replaced by this summary:\n\n%s",
		    json_get_or_empty(event, "summary"));
}

static void
on_done(struct chat_view *view, json_t *event)
{
	const char *outcome = json_get_or_empty(event, "outcome"),
		   *reply = json_get_or_empty(event, "reply");
	bool ends_turn = json_get_bool(event, "turn", false),
	     withdrawn = json_get_bool(event, "withdrawn", false);
	json_t *id;
	size_t i;

	json_array_foreach(json_object_get(event, "messages"), i, id) {
		const json_t *unread = json_array_get(
		    view->pending, position_in(view->pending, "id", json_string_value(id)));

		if (unread != NULL && view->shows_messages && !withdrawn)
			chat_view_print(view, STYLE_AMBER, "›", "Not sent: %s",
			    json_get_or_empty(unread, "text"));
		stop_waiting(view, json_string_value(id));
	}
	if (ends_turn) {
		end_answer(view);
		chat_view_keep(&view->turn, NULL);
		json_array_clear(view->approvals);
	}
	if (!view->shows_messages && !text_equal(outcome, "done"))
		return; /* the caller reports it */
	if (text_equal(outcome, "failed"))
		chat_view_print(view, STYLE_RED, "✗", "%s", json_get_or_empty(event, "error"));
	else if (text_equal(outcome, "stopped"))
		chat_view_print(view, STYLE_AMBER, "■", "Stopped.");
	else if (withdrawn)
		chat_view_print(view, STYLE_DIM, NULL, "A waiting message was cancelled.");
	else if (view->shows_replies && (!ends_turn || !view->has_answered))
		chat_view_print(view, STYLE_PLAIN, NULL, "%s", reply);
}

static void
on_turn(struct chat_view *view, json_t *event)
{
	chat_view_keep(&view->turn, event);
	view->has_answered = false;
}

static void
on_mode(struct chat_view *view, json_t *event)
{
	json_object_set(view->turn, "mode", json_object_get(event, "mode"));
}

static void
on_meter(struct chat_view *view, json_t *event)
{
	chat_view_keep(&view->meter, event);
}

static void
on_settings(struct chat_view *view, json_t *event)
{
	chat_view_keep(&view->settings, event);
}

void
chat_view_add(struct chat_view *view, json_t *event)
{
	static const struct {
		const char *type;
		void (*handle)(struct chat_view *view, json_t *event);
	} handlers[] = {
		{ "delta", on_delta },
		{ "assistant", on_assistant },
		{ "pending", on_pending },
		{ "user", on_message },
		{ "command", on_message },
		{ "turn", on_turn },
		{ "mode", on_mode },
		{ "tool_call", on_call },
		{ "approval", on_approval },
		{ "released", on_released },
		{ "tool_result", on_result },
		{ "todos", on_todos },
		{ "meter", on_meter },
		{ "compaction", on_compaction },
		{ "notice", on_notice },
		{ "goal", on_goal },
		{ "settings", on_settings },
		{ "done", on_done },
	};

	for (size_t i = 0; i < COUNT_OF(handlers); i++)
		if (text_equal(handlers[i].type, json_get_text(event, "type")))
			handlers[i].handle(view, event);
}
