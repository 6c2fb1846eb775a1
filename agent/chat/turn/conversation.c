#include "agent/chat/turn/conversation.h"

#include <sys/param.h>

#define OUTPUT_MIN_BYTES 800
#define OUTPUT_MAX_BYTES KIB(48)

int
scope_load(struct scope *scope, struct chat *chat, struct error *err)
{
	struct context *context = chat_load_context(chat, err);

	if (context == NULL)
		return -1;

	json_t *meter = chat_last(chat, "meter");
	*scope = (struct scope){
		.chat = chat,
		.context = context,
		.roles = json_array(),
		.context_length = (size_t)json_get_integer(meter, "limit", CHAT_USUAL_CONTEXT),
		.fixed_bytes = (size_t)json_get_integer(meter, "fixed_bytes", 0),
	};
	json_decref(meter);
	return 0;
}

void
scope_clear(struct scope *scope)
{
	context_free(scope->context);
	json_decref(scope->roles);
	json_decref(scope->tools);
	free(scope->task);
	*scope = (struct scope){ 0 };
}

void
scope_emit(struct scope *scope, const char *type, json_t *fields_take)
{
	if (scope->task != NULL)
		json_object_set_new(fields_take, "task", json_string(scope->task));

	json_t *event = chat_record_event(scope->chat, type, fields_take);
	context_add(scope->context, event);
	json_decref(event);
}

void
scope_nudge(struct scope *scope, const char *text)
{
	scope_emit(scope, "nudge", json_build("{s:o}", "text", json_text(text)));
}

size_t
scope_tokens(const struct scope *scope)
{
	return context_tokens(scope->context, scope->fixed_bytes);
}

void
scope_meter(struct scope *scope, json_t *counts_take)
{
	json_t *meter = json_build("{s:s, s:I, s:I, s:I}", "type", "meter", "used",
	    (json_int_t)scope_tokens(scope), "limit", (json_int_t)scope->context_length,
	    "fixed_bytes", (json_int_t)scope->fixed_bytes);

	if (counts_take != NULL)
		json_object_update_new(meter, counts_take);
	if (scope->task == NULL) {
		scope_emit(scope, "meter", meter);
		return;
	}
	context_add(scope->context, meter);
	json_decref(meter);
}

size_t
scope_output_max(const struct scope *scope)
{
	/* About a seventh of the context. */
	return MIN(MAX(scope->context_length / 2, OUTPUT_MIN_BYTES), OUTPUT_MAX_BYTES);
}
