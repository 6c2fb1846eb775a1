#include "agent/chat/calls/reply.h"

#include <string.h>

#include "agent/chat/calls/aliases.h"
#include "agent/chat/calls/text_calls.h"
#include "agent/chat/calls/toolset.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "protocol/tools/chat.h"

#define ID_MAX_BYTES 100
#define NAME_MAX_BYTES 128

/* Nine letters and digits, the one form that Mistral's templates take. */
static json_t *
invent_id(void)
{
	char *text = secret_new("", 9);
	json_t *id = json_string(text);

	free(text);
	return id;
}

static json_t *
unique_id(const struct conversation *conv, const json_t *calls, const char *given)
{
	bool usable = *given != '\0' && strlen(given) <= ID_MAX_BYTES &&
	    !context_has_call(conv->context, given);

	for (size_t i = 0; usable && i < json_array_size(calls); i++)
		usable = !text_equal(json_get_or_empty(json_array_get(calls, i), "id"), given);
	return usable ? json_text(given) : invent_id();
}

static json_t *
unknown_tool_problem(const struct conversation *conv, const char *given)
{
	struct buf text = { 0 };
	const char *name;

	buf_printf(&text, "there is no tool \"%.100s\"; the tools are", given);
	for (size_t i = 0; (name = toolset_name_at(conv->tools, i)) != NULL; i++)
		buf_printf(&text, "%s %s", i > 0 ? "," : "", name);
	return json_take_buf(&text);
}

/* The model's own spelling is kept where it can be, as its server has cached that. */
static void
add_call(const struct conversation *conv, json_t *calls, const char *id, const char *given,
    const char *text, bool is_cut)
{
	const char *name = aliases_find_tool(conv->tools, given);
	json_t *arguments = is_cut ? NULL : aliases_parse_arguments(text);
	char *spelling = arguments == NULL   ? xstrdup("{}")
	    : *text_skip_blanks(text) == '{' ? xstrdup(text)
					     : json_format(arguments);
	char *shown = text_headline(name != NULL ? name
		: *given != '\0'                 ? given
						 : "unnamed",
	    NAME_MAX_BYTES);
	json_t *call = json_build("{s:o, s:o, s:o}", "id", unique_id(conv, calls, id), "name",
	    json_text(shown), "arguments", json_text(spelling));

	if (name == NULL)
		json_object_set_new(call, "problem", unknown_tool_problem(conv, given));
	else if (arguments == NULL)
		json_object_set_new(call, "problem",
		    json_string(
			"the arguments were cut off or are not a JSON object, so nothing ran; call it again, with less at a time if it was long"));
	json_array_append_new(calls, call);
	json_decref(arguments);
	free(spelling);
	free(shown);
}

static void
add_streamed_calls(const struct conversation *conv, const struct stream *stream, json_t *calls)
{
	for (size_t i = 0; i < stream->call_count; i++) {
		const struct stream_call *call = &stream->calls[i];
		/* At the output limit, no arguments at all may well be the cut. */
		bool is_cut = stream->damaged ||
		    (stream->hit_limit && i + 1 == stream->call_count &&
			text_is_blank(buf_text(&call->arguments)));

		add_call(conv, calls, buf_text(&call->id), buf_text(&call->name),
		    buf_text(&call->arguments), is_cut);
	}
}

/* Takes the calls that end the text, and returns the length of what is left. */
static size_t
add_written_calls(const struct conversation *conv, const struct stream *stream,
    const struct buf *text, json_t *calls)
{
	size_t length = text->length, rest = length, i;
	json_t *found = json_array(), *call;

	while (json_array_size(found) < STREAM_MAX_CALLS &&
	    (call = text_calls_take_last(buf_text(text), &rest)) != NULL) {
		if (aliases_find_tool(conv->tools, json_get_or_empty(call, "name")) == NULL) {
			json_decref(call);
			break;
		}
		json_array_insert_new(found, 0, call);
		length = rest;
	}
	json_array_foreach(found, i, call)
		add_call(conv, calls, "", json_get_or_empty(call, "name"),
		    json_get_or_empty(call, "arguments"), stream->damaged);
	json_decref(found);
	return length;
}

json_t *
reply_read(const struct conversation *conv, const struct stream *stream, bool with_calls)
{
	size_t text_length = stream->text.length, thinking_length = stream->thinking.length;
	json_t *calls = json_array();

	if (with_calls)
		add_streamed_calls(conv, stream, calls);
	if (with_calls && json_array_size(calls) == 0)
		text_length = add_written_calls(conv, stream, &stream->text, calls);
	if (with_calls && json_array_size(calls) == 0)
		thinking_length = add_written_calls(conv, stream, &stream->thinking, calls);
	return json_build("{s:o, s:o, s:s*, s:o}", "text",
	    json_bytes(buf_text(&stream->text), text_length), "thinking",
	    json_bytes(buf_text(&stream->thinking), thinking_length), "thinking_key",
	    stream->thinking_key, "calls", calls);
}

json_t *
reply_make_task(const char *subagent, const char *prompt)
{
	json_t *arguments =
	    json_build("{s:s, s:o}", "agent", subagent, "prompt", json_text(prompt));
	json_t *call = json_build("{s:o, s:s, s:o, s:b}", "id", invent_id(), "name", CHAT_TASK_TOOL,
	    "arguments", json_stringify(arguments), "by_user", true);

	json_decref(arguments);
	return call;
}
