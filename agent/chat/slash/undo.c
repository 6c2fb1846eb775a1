#include "agent/chat/slash/undo.h"

#include <strings.h>

#include "agent/undo/undo.h"
#include "lib/text.h"
#include "protocol/link.h"

#define MAX_SHOWN 12
#define MAX_IN_REFUSAL 6
#define PATH_MAX_BYTES 120

static json_int_t
count_of(const json_t *report, const char *list)
{
	return json_get_integer(json_object_get(report, "counts"), list, 0);
}

static void
put_path(struct buf *out, size_t position, const char *path)
{
	char *shown = text_escaped(path, PATH_MAX_BYTES);

	buf_printf(out, "%s`%s`", position > 0 ? ", " : "", shown);
	free(shown);
}

/* Nothing for an empty list. */
static void
put_list(struct buf *out, const char *lead, const json_t *report, const char *list, size_t most)
{
	const json_t *paths = json_object_get(report, list);
	size_t shown = 0;

	if (paths == NULL)
		return;
	buf_puts(out, lead);
	for (; shown < most && shown < json_array_size(paths); shown++)
		put_path(out, shown, json_string_value(json_array_get(paths, shown)));
	if (count_of(report, list) > (json_int_t)shown)
		buf_printf(out, " and %lld more", count_of(report, list) - (json_int_t)shown);
}

static void
put_uncovered(struct buf *out, json_t *uncovered)
{
	const char *path;
	size_t shown = 0;
	json_t *reason;

	json_object_foreach(uncovered, path, reason) {
		if (shown == MAX_SHOWN) {
			buf_puts(out, " and more");
			break;
		}
		buf_puts(out, shown == 0 ? "\n- Changed, but not covered: " : "");
		put_path(out, shown++, path);
		buf_printf(out, " (%s)", json_string_value(reason));
	}
}

static void
refuse(struct slash *call, const json_t *report)
{
	struct buf text = { 0 };

	buf_puts(&text, "nothing was undone");
	put_list(&text, "; edited since that turn: ", report, "edited", MAX_IN_REFUSAL);
	put_list(&text,
	    json_get_bool(report, "interrupted", false)
		? "; that turn was cut short, so these may have changed after it: "
		: "; another chat was at work, and may have changed: ",
	    report, "uncertain", MAX_IN_REFUSAL);
	slash_failf(call, ERR_CONFLICT,
	    "%s. `/undo rest` takes back the other changes and leaves these%s", text.data,
	    count_of(report, "uncertain") > 0 ? "; `/undo all` takes back the doubtful ones too"
					      : "");
	buf_free(&text);
}

static void
tell(struct slash *call, json_t *report)
{
	bool did_something = count_of(report, "restored") + count_of(report, "removed") > 0;
	struct buf done = { 0 }, text = { 0 };

	put_list(&done, "\n- Restored: ", report, "restored", MAX_SHOWN);
	put_list(&done, "\n- Removed: ", report, "removed", MAX_SHOWN);
	put_list(&done, "\n- Left, as they were edited since: ", report, "edited", MAX_SHOWN);
	put_list(
	    &done, "\n- Left, as they may be someone else's: ", report, "uncertain", MAX_SHOWN);
	put_list(&done, "\n- Left, as they are signalbox's own: ", report, "guarded", MAX_SHOWN);
	put_list(&done, "\n- Left, as they hold other files: ", report, "kept", MAX_SHOWN);
	put_list(&done, "\n- Failed: ", report, "failed", MAX_SHOWN);
	put_uncovered(&done, json_object_get(report, "uncovered"));
	if (did_something) {
		buf_printf(
		    &text, "The user took back the changes of one of your turns.%s", done.data);
		chat_emit(call->chat, "aside", json_build("{s:o}", "text", json_take_buf(&text)));
	}
	if (count_of(report, "failed") > 0) {
		put_list(&text, "", report, "failed", MAX_IN_REFUSAL);
		slash_failf(call, ERR_FAILED,
		    "the turn was undone only in part: %s. Fix that and use /undo again, or give those up with `/undo rest`",
		    text.data);
	} else {
		slash_reply(call, json_incref(report),
		    "%s%s\n\n/undo does not cover ignored files, files over 10 MiB, git's data, or anything outside the workspace.",
		    did_something
			? "Took back the last turn's changes."
			: "The last turn left nothing to take back; another /undo goes to the one before.",
		    buf_text(&done));
	}
	buf_free(&done);
	buf_free(&text);
}

static void
on_report(json_t *report, const struct error *err, void *call)
{
	if (err != NULL)
		slash_fail(call, err);
	else if (json_is_null(report))
		slash_reply(call, NULL, "There is nothing to undo in this chat.");
	else if (json_get_bool(report, "refused", false))
		refuse(call, report);
	else
		tell(call, report);
}

static void
on_abandoned(void *wait)
{
	undo_cancel(wait);
}

/* A restore is no call that the policy could judge, so it is not for holders of a token. */
static bool
is_from_the_user(const struct slash *call)
{
	return call->message->authority.is_operator ||
	    text_equal(call->message->caller, CALLER_LOCAL);
}

void
slash_undo(struct slash *call)
{
	static const char *const words[] = {
		[UNDO_WHOLE] = "", [UNDO_REST] = "rest", [UNDO_ALL] = "all"
	};
	size_t mode = 0;

	while (mode < COUNT_OF(words) && strcasecmp(call->arguments, words[mode]) != 0)
		mode++;
	if (!undo_is_on(call->agent))
		slash_failf(
		    call, ERR_FAILED, "this agent takes no snapshots; start it without --undo off");
	else if (!is_from_the_user(call))
		slash_failf(call, ERR_FORBIDDEN,
		    "/undo is not for callers with a token; ask the operator to send it to this chat");
	else if (mode == COUNT_OF(words))
		slash_failf(call, ERR_BAD_REQUEST, "use /undo, /undo rest or /undo all");
	else
		slash_on_abandoned(call, on_abandoned,
		    undo_revert(
			call->agent, call->chat->record.id, (enum undo_mode)mode, on_report, call));
}
