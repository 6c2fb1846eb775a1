#include "cli/chat/status.h"

#include "cli/chat/calls.h"
#include "lib/clock.h"
#include "lib/text.h"
#include "protocol/mode.h"

#define MAX_WAITING_ROWS 3

static void
put_duration(struct buf *out, int64_t ms)
{
	long seconds = ms > 0 ? (long)(ms / 1000) : 0;

	if (seconds >= 60)
		buf_printf(out, "%ldm ", seconds / 60);
	buf_printf(out, "%lds", seconds % 60);
}

static int64_t
age_ms(const json_t *event)
{
	return clock_wall_ms() - json_get_integer(event, "time", 0);
}

static size_t
draw_goal(const struct chat_view *view)
{
	const json_t *goal = json_object_get(view->goal, "goal");
	bool is_active = text_equal(json_get_text(goal, "status"), "active");
	struct buf elapsed = { 0 };

	if (!is_active && !text_equal(json_get_text(goal, "status"), "paused"))
		return 0;
	put_duration(&elapsed,
	    json_get_integer(goal, "elapsed_ms", 0) + (is_active ? age_ms(view->goal) : 0));
	chat_text_line(view->to, STYLE_AMBER, 0, "◆ %sround %lld/%lld · %s · %s",
	    is_active ? "" : "paused in ", json_get_integer(goal, "round", 0),
	    json_get_integer(goal, "max_rounds", 0), elapsed.data,
	    json_get_or_empty(goal, "objective"));
	buf_free(&elapsed);
	return 1;
}

static size_t
draw_waiting(const struct chat_view *view)
{
	size_t count = json_array_size(view->pending);
	size_t first = count > MAX_WAITING_ROWS ? count - MAX_WAITING_ROWS : 0;

	for (size_t i = first; i < count; i++) {
		const json_t *message = json_array_get(view->pending, i);

		chat_text_line(view->to, STYLE_DIM, 0, "↳ %s: %s",
		    json_get_bool(message, "queue", false) ? "queued" : "steering",
		    json_get_or_empty(message, "text"));
	}
	return count - first;
}

/* What will go with the next message comes before what the chat has. */
static const char *
setting(const struct chat_session *session, const struct chat_view *view, const char *key)
{
	const char *next = json_get_text(session->fields, key);

	return next != NULL ? next : json_get_text(view->settings, key);
}

/* Never stricter than the turn under way, which may have begun elsewhere. */
static const char *
shown_mode(const struct chat_session *session, const struct chat_view *view)
{
	enum call_mode chosen = MODE_AUTO, running = MODE_MANUAL;

	mode_from_name(json_get_text(session->fields, "mode"), &chosen);
	mode_from_name(json_get_text(view->turn, "mode"), &running);
	return mode_name(mode_stricter(chosen, running) == chosen ? running : chosen);
}

static void
draw_status_line(const struct chat_session *session, const struct chat_view *view)
{
	const char *mode = shown_mode(session, view), *model = setting(session, view, "model");
	const char *named[] = { setting(session, view, "agent"),
		model != NULL ? model : view->model };
	const json_t *todos = json_object_get(view->todos, "todos");
	json_int_t limit = json_get_integer(view->meter, "limit", 0);
	size_t attached = json_array_size(json_object_get(session->fields, "attachments"));
	struct buf row = { 0 };

	if (view->turn != NULL) {
		buf_puts(&row, chat_view_held(view) != NULL ? "waiting " : "working ");
		put_duration(&row, age_ms(view->turn));
		buf_puts(&row, " (Ctrl-C stops) · ");
	}
	buf_puts(&row, mode);
	if (attached > 0)
		buf_printf(&row, " · %zu attached", attached);
	if (chat_count_completed(todos) < json_array_size(todos))
		buf_printf(
		    &row, " · todo %zu/%zu", chat_count_completed(todos), json_array_size(todos));
	if (limit > 0)
		buf_printf(&row, " · context %lld%%",
		    json_get_integer(view->meter, "used", 0) * 100 / limit);
	for (size_t i = 0; i < COUNT_OF(named); i++)
		if (named[i] != NULL)
			buf_printf(&row, " · %s", named[i]);
	chat_text_line(
	    view->to, text_equal(mode, "bypass") ? STYLE_RED : STYLE_DIM, 0, "%s", row.data);
	buf_free(&row);
}

size_t
chat_status_draw(const struct chat_session *session, const struct chat_view *view)
{
	const struct chat_text *flow = &view->flow;
	size_t rows = 2;

	if (flow->row.length > 0) {
		int indent = 2 + (flow->is_wrapped ? (int)flow->hanging_indent : 0);

		fputs(flow->blank_pending ? "\n" : "", view->to);
		chat_text_line(view->to, flow->style, 0, "%*s%s", indent, "", flow->row.data);
		rows += 1 + flow->blank_pending;
	}
	fputc('\n', view->to);
	rows += draw_waiting(view);
	rows += draw_goal(view);
	draw_status_line(session, view);
	return rows;
}
