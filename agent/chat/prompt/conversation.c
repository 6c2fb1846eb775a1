#include "agent/chat/prompt/conversation.h"

#include <sys/param.h>

#define OUTPUT_MIN_BYTES 800
#define OUTPUT_MAX_BYTES KIB(48)

static json_int_t
last_seq(struct chat *chat, const char *type)
{
	json_t *event = chat_last(chat, type);
	json_int_t seq = json_get_integer(event, "seq", 1);

	json_decref(event);
	return seq;
}

int
conversation_load(struct conversation *conv, struct chat *chat, struct error *err)
{
	json_int_t compacted = last_seq(chat, "compaction");
	json_int_t cleared = last_seq(chat, "cleared");
	json_int_t after = MAX(compacted, cleared) - 1;
	struct context *context = context_new();

	for (size_t count = 1; count > 0;) {
		json_t *page = chat_store_page(chat->db, chat->record.id, after, NULL, err), *event;
		size_t i;

		if (page == NULL) {
			context_free(context);
			return -1;
		}
		json_array_foreach(page, i, event) {
			after = json_get_integer(event, "seq", INT64_MAX);
			if (json_object_get(event, "task") == NULL)
				context_add(context, event);
		}
		count = json_array_size(page);
		json_decref(page);
	}

	json_t *meter = chat_last(chat, "meter");
	*conv = (struct conversation){
		.chat = chat,
		.context = context,
		.profiles = json_array(),
		.context_length = (size_t)json_get_integer(meter, "limit", CHAT_DEFAULT_CONTEXT),
		.fixed_bytes = (size_t)json_get_integer(meter, "fixed_bytes", 0),
	};
	json_decref(meter);
	return 0;
}

void
conversation_clear(struct conversation *conv)
{
	context_free(conv->context);
	json_decref(conv->profiles);
	json_decref(conv->tools);
	free(conv->task);
	*conv = (struct conversation){ 0 };
}

void
conversation_narrow(struct conversation *conv, json_t *profile)
{
	for (size_t i = 0; i < json_array_size(conv->profiles); i++)
		if (json_equal(json_array_get(conv->profiles, i), profile))
			return;
	json_array_append(conv->profiles, profile);
}

void
conversation_emit(struct conversation *conv, const char *type, json_t *fields_take)
{
	if (conv->task != NULL)
		json_object_set_new(fields_take, "task", json_string(conv->task));

	json_t *event = chat_record_event(conv->chat, type, fields_take);
	context_add(conv->context, event);
	json_decref(event);
}

void
conversation_nudge(struct conversation *conv, const char *text)
{
	conversation_emit(conv, "nudge", json_build("{s:o}", "text", json_text(text)));
}

size_t
conversation_tokens(const struct conversation *conv)
{
	return context_tokens(conv->context, conv->fixed_bytes);
}

void
conversation_meter(struct conversation *conv, json_t *counts_take)
{
	json_t *meter = json_build("{s:s, s:I, s:I, s:I}", "type", "meter", "used",
	    (json_int_t)conversation_tokens(conv), "limit", (json_int_t)conv->context_length,
	    "fixed_bytes", (json_int_t)conv->fixed_bytes);

	if (counts_take != NULL)
		json_object_update_new(meter, counts_take);
	if (conv->task == NULL) {
		conversation_emit(conv, "meter", meter);
		return;
	}
	context_add(conv->context, meter);
	json_decref(meter);
}

size_t
conversation_output_max(const struct conversation *conv)
{
	/* About a seventh of the context. */
	return MIN(MAX(conv->context_length / 2, OUTPUT_MIN_BYTES), OUTPUT_MAX_BYTES);
}
