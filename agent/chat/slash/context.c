#include "agent/chat/slash/context.h"

#include <string.h>

#include "agent/chat/prompt/compaction.h"
#include "agent/chat/state/goal.h"
#include "agent/models/models.h"
#include "lib/text.h"

#define MAX_FILES 16

struct compacting {
	struct slash *call;
	struct conversation conv;
	struct models_query *query;
	struct model *model;
	struct compaction *compaction;
};

void
slash_clear(struct slash *call)
{
	struct chat *chat = call->chat;
	struct conversation conv;
	struct error err;

	chat_emit(chat, "cleared", json_object());
	chat_emit(chat, "todos", json_build("{s:[]}", "todos"));
	goal_clear(chat);
	json_object_del(chat->record.state, "files");
	if (conversation_load(&conv, chat, &err) == 0) {
		conversation_meter(&conv, NULL);
		conversation_clear(&conv);
	}
	slash_reply(call, NULL, "Cleared. The model starts afresh with your next message.");
}

static void
compacting_free(void *arg)
{
	struct compacting *work = arg;

	models_cancel(work->query);
	compaction_cancel(work->compaction);
	model_free(work->model);
	conversation_clear(&work->conv);
	free(work);
}

static void
on_compacted(const char *summary, const struct error *err, void *arg)
{
	struct compacting *work = arg;

	work->compaction = NULL;
	if (err != NULL)
		slash_fail(work->call, err);
	else
		slash_reply(work->call, NULL, "%s", summary);
	compacting_free(work);
}

static void
on_model(struct model *model_take, const struct error *err, void *arg)
{
	struct compacting *work = arg;

	work->query = NULL;
	work->model = model_take;
	if (err != NULL) {
		on_compacted(NULL, err, work);
		return;
	}
	if (work->model->context_length > 0)
		work->conv.context_length = work->model->context_length;
	work->compaction = compaction_start(
	    &work->conv, work->model, false, work->call->arguments, on_compacted, work);
}

void
slash_compact(struct slash *call)
{
	struct compacting *work = xcalloc(1, sizeof(*work));
	const char *model = json_get_text(call->message->profile, "model");
	struct error err;

	if (model == NULL)
		model = json_get_text(call->chat->record.state, "model");
	work->call = call;
	if (conversation_load(&work->conv, call->chat, &err) == -1) {
		on_compacted(NULL, &err, work);
	} else if (compaction_savings(&work->conv) == 0) {
		on_compacted("There is nothing to compact yet.", NULL, work);
	} else {
		work->query = models_prepare(call->agent, model, on_model, work);
		slash_on_abandoned(call, compacting_free, work);
	}
}

static int
toggle_file(json_t *files, const struct message *message, struct error *err)
{
	const char *path = message->arguments;

	if (json_object_del(files, path) == 0)
		return 0;
	if (json_object_size(files) == MAX_FILES || strlen(path) > KIB(4))
		return error_set(err, ERR_TOO_LARGE,
		    "at most %d files, with paths of at most 4 KiB, can go along with a message",
		    MAX_FILES);
	return json_object_set_new(files, path, json_string(message->caller));
}

void
slash_file(struct slash *call)
{
	json_t *state = call->chat->record.state, *paths, *value;
	struct buf text = { 0 };
	struct error err;
	const char *path;

	if (json_object_get(state, "files") == NULL)
		json_object_set_new(state, "files", json_object());
	if (*call->arguments != '\0' &&
	    toggle_file(json_object_get(state, "files"), call->message, &err) == -1) {
		slash_fail(call, &err);
		return;
	}
	paths = json_array();
	json_object_foreach(json_object_get(state, "files"), path, value) {
		buf_printf(&text, "%s\n- `%s`",
		    text.length == 0 ? "Going along with your next message:" : "", path);
		json_array_append_new(paths, json_string(path));
	}
	slash_reply(call, json_build("{s:o}", "files", paths), "%s",
	    text.length > 0 ? text.data : "No file goes along. Add one with `/file PATH`.");
	buf_free(&text);
}

void
slash_file_attach(struct chat *chat, struct message *message)
{
	json_t *files = json_object_get(chat->record.state, "files"), *chooser;
	const char *path;
	void *next;

	/* A file is read with the rights of the message, so it waits for one from who chose it. */
	json_object_foreach_safe(files, next, path, chooser) {
		if (!text_equal(json_string_value(chooser), message->caller))
			continue;
		json_array_append_new(
		    message->attachments, json_build("{s:s, s:s}", "type", "file", "path", path));
		json_object_del(files, path);
	}
}
