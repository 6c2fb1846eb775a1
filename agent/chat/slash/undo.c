#include "agent/chat/slash/undo.h"

#include <strings.h>

#include "agent/chat/calls/known_files.h"
#include "agent/chat/state/undo_turns.h"
#include "agent/undo/undo.h"
#include "lib/text.h"
#include "protocol/link.h"

#define MAX_SHOWN 12
#define MAX_IN_REFUSAL 6
#define PATH_MAX_BYTES 120

/* How the two commands speak of their work. */
struct wording {
	const char *name, *verb, *participle, *since, *done, *told;
};

static const struct wording undoing = { "undo", "takes back", "undone", "that turn",
	"Took back the last turn's changes; /redo brings them back.",
	"The user took back the changes of one of your turns." };
static const struct wording redoing = { "redo", "brings back", "redone", "the undo",
	"Brought back what the last /undo took.",
	"The user brought back the changes that they had taken back." };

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
refuse(struct slash *call, const struct wording *words, const json_t *report)
{
	char *edited = xasprintf("; edited since %s: ", words->since);
	struct buf text = { 0 };

	put_list(&text, edited, report, "edited", MAX_IN_REFUSAL);
	put_list(&text,
	    json_get_bool(report, "interrupted", false)
		? "; that turn was cut short, so these may have changed after it: "
		: "; another chat was at work, and may have changed: ",
	    report, "uncertain", MAX_IN_REFUSAL);
	slash_failf(call, ERR_CONFLICT,
	    "nothing was %s%s. `/%s rest` %s the other changes and leaves these%s",
	    words->participle, buf_text(&text), words->name, words->verb,
	    count_of(report, "uncertain") > 0 ? "; `/undo all` takes back the doubtful ones too"
					      : "");
	buf_free(&text);
	free(edited);
}

static void
tell(struct slash *call, const struct wording *words, json_t *report)
{
	bool did_something = count_of(report, "restored") + count_of(report, "removed") > 0;
	struct buf done = { 0 }, text = { 0 };

	put_list(&done, "\n- Restored: ", report, "restored", MAX_SHOWN);
	put_list(&done, "\n- Removed: ", report, "removed", MAX_SHOWN);
	put_list(&done, "\n- Left, as they were edited since: ", report, "edited", MAX_SHOWN);
	put_list(
	    &done, "\n- Left, as they may be someone else's: ", report, "uncertain", MAX_SHOWN);
	put_list(&done, "\n- Left, as they may be the only copy of something: ", report,
	    "only_copies", MAX_SHOWN);
	put_list(&done, "\n- Left, as they are signalbox's own: ", report, "guarded", MAX_SHOWN);
	put_list(&done, "\n- Left, as they hold other files: ", report, "kept", MAX_SHOWN);
	put_list(&done, "\n- Failed: ", report, "failed", MAX_SHOWN);
	put_uncovered(&done, json_object_get(report, "uncovered"));
	if (did_something) {
		known_files_restored(call->chat, json_object_get(report, "restored"));
		buf_printf(&text, "%s%s", words->told, done.data);
		chat_emit(call->chat, "aside", json_build("{s:o}", "text", json_take_buf(&text)));
	}
	if (count_of(report, "failed") > 0) {
		put_list(&text, "", report, "failed", MAX_IN_REFUSAL);
		slash_failf(call, ERR_FAILED,
		    "the turn was %s only in part: %s. Fix that and use /%s again, or give those up with `/%s rest`",
		    words->participle, text.data, words->name, words->name);
	} else if (words == &redoing) {
		slash_reply(call, json_incref(report), "%s%s",
		    did_something ? words->done : "Nothing was brought back.", buf_text(&done));
	} else {
		slash_reply(call, json_incref(report),
		    "%s%s\n\n/undo does not cover what commands do to ignored files, files over 10 MiB or git's data, or anything outside the workspace.",
		    did_something
			? words->done
			: "The last turn left nothing to take back; another /undo goes to the one before.",
		    buf_text(&done));
	}
	buf_free(&done);
	buf_free(&text);
}

static void
answer(struct slash *call, const struct wording *words, json_t *report, const struct error *err)
{
	if (err != NULL)
		slash_failf(call, err->code, "nothing was %s: %s", words->participle, err->message);
	else if (json_is_null(report))
		slash_reply(call, NULL, "There is nothing to %s in this chat.", words->name);
	else if (json_get_bool(report, "refused", false))
		refuse(call, words, report);
	else
		tell(call, words, report);
}

static void
on_undone(json_t *report, const struct error *err, void *arg)
{
	struct slash *call = arg;
	int64_t last = undo_turns_last(call->chat);
	bool has_no_record = last != 0 && json_is_null(report);

	if (has_no_record || json_get_integer(report, "finished", -1) == last)
		undo_turns_drop_last(call->chat);
	if (has_no_record)
		slash_reply(call, NULL,
		    "The last turn left nothing to take back: it changed no file, or has no snapshot. So there was nothing to undo; another /undo goes to the turn before.");
	else
		answer(call, &undoing, report, err);
}

static void
on_redone(json_t *report, const struct error *err, void *call)
{
	answer(call, &redoing, report, err);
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

/* Otherwise the call has been failed. */
static bool
may_start(struct slash *call, const struct wording *words, enum undo_mode *mode)
{
	static const char *const modes[] = {
		[UNDO_WHOLE] = "", [UNDO_REST] = "rest", [UNDO_ALL] = "all"
	};
	size_t count = words == &undoing ? COUNT_OF(modes) : UNDO_ALL, i = 0;

	while (i < count && strcasecmp(call->arguments, modes[i]) != 0)
		i++;
	if (!undo_is_on(call->agent)) {
		slash_failf(
		    call, ERR_FAILED, "this agent takes no snapshots; start it without --undo off");
	} else if (!is_from_the_user(call)) {
		slash_failf(call, ERR_FORBIDDEN,
		    "/%s is not for callers with a token; ask the operator to send it to this chat",
		    words->name);
	} else if (i == count) {
		slash_failf(call, ERR_BAD_REQUEST, "use %s",
		    words == &undoing ? "/undo, /undo rest or /undo all" : "/redo or /redo rest");
	} else if (call->chat->store_failed) {
		answer(call, words, NULL, &call->chat->store_error);
	} else {
		*mode = (enum undo_mode)i;
		return true;
	}
	return false;
}

void
slash_undo(struct slash *call)
{
	enum undo_mode mode;

	if (may_start(call, &undoing, &mode))
		slash_on_abandoned(call, on_abandoned,
		    undo_revert(call->agent, call->chat->record.id, undo_turns_last(call->chat),
			mode, on_undone, call));
}

void
slash_redo(struct slash *call)
{
	enum undo_mode mode;

	if (may_start(call, &redoing, &mode))
		slash_on_abandoned(call, on_abandoned,
		    undo_redo(call->agent, call->chat->record.id, mode, on_redone, call));
}
