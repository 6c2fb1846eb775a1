#include "agent/models/stream.h"

#include <string.h>

#include "agent/models/model_error.h"
#include "lib/text.h"

#define BLANKS " \t\r\n"
#define THINK_OPEN "<think>"
#define THINK_CLOSE "</think>"

static void
fail(struct stream *stream, const char *message)
{
	if (stream->error == NULL)
		stream->error = xstrdup(message);
}

/* Appends a JSON string, if it is one, without its NULs. */
static void
collect(struct stream *stream, struct buf *out, const json_t *string)
{
	const char *bytes = json_string_value(string);
	size_t length = json_string_length(string);

	stream->said_bytes += length;
	if (stream->said_bytes > STREAM_MAX_BYTES) {
		fail(stream, "the answer is longer than the limit of 4 MiB");
		return;
	}
	for (size_t at = 0; at < length; at += strlen(bytes + at) + 1)
		buf_puts(out, bytes + at);
}

static void
move_held(struct stream *stream, struct buf *out, size_t length)
{
	buf_append(out, buf_text(&stream->held), length);
	buf_consume(&stream->held, length);
}

/* Passes on the thinking that is held, except for what may be the start of the closing tag. */
static void
split_inside_tags(struct stream *stream)
{
	const char *held = buf_text(&stream->held), *close = strstr(held, THINK_CLOSE);
	const char *tag = strrchr(held, '<');

	if (close != NULL) {
		move_held(stream, &stream->thinking, (size_t)(close - held));
		buf_consume(&stream->held, strlen(THINK_CLOSE));
		stream->think = THINK_CLOSED;
	} else if (tag != NULL && text_starts_with(THINK_CLOSE, tag)) {
		move_held(stream, &stream->thinking, (size_t)(tag - held));
	} else {
		move_held(stream, &stream->thinking, stream->held.length);
	}
}

static void
split_thinking(struct stream *stream)
{
	struct buf *held = &stream->held;

	if (stream->think == THINK_UNDECIDED) {
		size_t blanks = strspn(buf_text(held), BLANKS);

		if (text_starts_with(buf_text(held) + blanks, THINK_OPEN)) {
			buf_consume(held, blanks + strlen(THINK_OPEN));
			stream->think = THINK_INSIDE;
		} else if (blanks > 64 || !text_starts_with(THINK_OPEN, buf_text(held) + blanks)) {
			stream->think = THINK_PAST;
		}
	}
	if (stream->think == THINK_INSIDE)
		split_inside_tags(stream);
	if (stream->think == THINK_CLOSED) {
		buf_consume(held, strspn(buf_text(held), BLANKS));
		if (held->length > 0)
			stream->think = THINK_PAST;
	}
	if (stream->think == THINK_PAST)
		move_held(stream, &stream->text, held->length);
}

static bool
is_whole_json(const struct buf *text)
{
	json_t *value = json_parse_lenient(text->data, text->length);
	bool is_whole = json_is_object(value) || json_is_array(value);

	json_decref(value);
	return is_whole;
}

/* The call that a fragment extends, or NULL if it opens one. Servers omit or repeat either key. */
static struct stream_call *
find_call(struct stream *stream, const char *id, json_int_t index, bool has_name)
{
	for (size_t i = stream->call_count; i-- > 0;) {
		struct stream_call *call = &stream->calls[i];

		if (index >= 0 ? call->index != index : id == NULL && i != stream->last_call)
			continue;
		/* Some give each fragment an id of its own; a new call has a name. */
		if (id != NULL && call->id.length > 0 && !text_equal(id, call->id.data) &&
		    (has_name || index < 0))
			continue;
		return has_name && call->name.length > 0 && id == NULL &&
			is_whole_json(&call->arguments)
		    ? NULL
		    : call;
	}
	return NULL;
}

static void
read_fragment(struct stream *stream, const json_t *fragment)
{
	const json_t *function = json_object_get(fragment, "function");
	const json_t *id = json_object_get(fragment, "id"),
		     *name = json_object_get(function, "name");
	const json_t *arguments = json_object_get(function, "arguments");
	json_int_t index = json_get_integer(fragment, "index", -1);
	struct stream_call *call =
	    find_call(stream, json_string_length(id) > 0 ? json_string_value(id) : NULL, index,
		json_string_length(name) > 0);

	if (call == NULL && stream->call_count == STREAM_MAX_CALLS) {
		fail(stream, "the answer holds more than 64 tool calls");
		return;
	}
	if (call == NULL) {
		call = &stream->calls[stream->call_count++];
		call->index = index;
	}
	stream->last_call = (size_t)(call - stream->calls);
	if (call->id.length == 0)
		collect(stream, &call->id, id);
	if (call->name.length == 0)
		collect(stream, &call->name, name);
	if (json_is_object(arguments)) {
		json_t *string = json_stringify(arguments);

		collect(stream, &call->arguments, string);
		json_decref(string);
	} else {
		collect(stream, &call->arguments, arguments);
	}
}

static void
read_delta(struct stream *stream, const json_t *delta)
{
	static const char *const thinking_keys[] = { "reasoning_content", "reasoning" };
	json_t *fragment;
	size_t i;

	for (i = 0; i < COUNT_OF(thinking_keys); i++) {
		const json_t *thinking = json_object_get(delta, thinking_keys[i]);

		if (json_string_length(thinking) > 0) {
			stream->thinking_key = thinking_keys[i];
			collect(stream, &stream->thinking, thinking);
			break;
		}
	}
	collect(stream, &stream->held, json_object_get(delta, "content"));
	split_thinking(stream);
	json_array_foreach(json_object_get(delta, "tool_calls"), i, fragment)
		if (json_is_object(json_object_get(fragment, "function")) ||
		    json_get_text(fragment, "id") != NULL)
			read_fragment(stream, fragment);
}

static json_int_t
read_count(const json_t *object, const char *key, json_int_t fallback)
{
	json_int_t count = json_get_integer(object, key, fallback);

	return count >= 0 && count <= INT32_MAX ? count : fallback;
}

/* An overflow may be told by the error's type or code alone. */
static void
read_failure(struct stream *stream, const json_t *error, const char *message)
{
	const char *type = json_get_text(error, "type"), *code = json_get_text(error, "code");
	const char *sign = model_error_is_overflow(type) ? type
	    : model_error_is_overflow(code)              ? code
							 : NULL;
	char *text = sign != NULL && !model_error_is_overflow(message)
	    ? xasprintf("%s: %s", sign, message)
	    : xstrdup(message);

	stream->context_length = read_count(error, "n_ctx", 0);
	fail(stream, text);
	free(text);
}

static void
read_event(struct stream *stream, const json_t *event)
{
	const json_t *choice = json_array_get(json_object_get(event, "choices"), 0);
	const json_t *usage = json_object_get(event, "usage");
	const json_t *delta = json_object_get(choice, "delta");
	const char *finish = json_get_text(choice, "finish_reason");
	const char *message = model_error_message(event);

	if (message != NULL) {
		read_failure(stream, json_object_get(event, "error"), message);
		return;
	}
	read_delta(stream, delta != NULL ? delta : json_object_get(choice, "message"));
	if (text_equal(finish, "error"))
		fail(stream, "it gave no reason");
	stream->finished |= finish != NULL && *finish != '\0';
	/* A plain JSON answer is whole, with or without a reason. */
	stream->finished |= delta == NULL && json_is_object(json_object_get(choice, "message"));
	stream->hit_limit |= text_equal(finish, "length");
	stream->damaged |= text_equal(finish, "content_filter") || text_equal(finish, "abort");
	stream->prompt_tokens = read_count(usage, "prompt_tokens", stream->prompt_tokens);
	stream->completion_tokens =
	    read_count(usage, "completion_tokens", stream->completion_tokens);
	stream->cached_tokens = read_count(json_object_get(usage, "prompt_tokens_details"),
	    "cached_tokens", stream->cached_tokens);
}

static bool
read_json(struct stream *stream, const char *text)
{
	json_t *event = json_parse_lenient(text, strlen(text));

	if (event == NULL)
		return false;
	read_event(stream, event);
	json_decref(event);
	return true;
}

/* Lines that were no JSON alone may be JSON together. */
static void
read_loose(struct stream *stream)
{
	if (stream->loose.length > 0 && !read_json(stream, stream->loose.data))
		stream->damaged |= stream->loose_is_data;
	buf_truncate(&stream->loose, 0);
	stream->loose_is_data = false;
}

static void
read_error_line(struct stream *stream, const char *text)
{
	json_t *value = json_parse_lenient(text, strlen(text));
	const char *message = model_error_message(value);

	if (message == NULL)
		message = json_get_text(value, "message");
	stream->context_length = read_count(value, "n_ctx", 0);
	fail(stream, message != NULL ? message : text_skip_blanks(text));
	json_decref(value);
}

static void
read_line(struct stream *stream, const char *line)
{
	const char *data = sse_field(line, "data"), *error = sse_field(line, "error");
	bool is_data = data != NULL;
	const char *value = is_data ? text_skip_blanks(data) : line;

	if (*line == '\0') {
		read_loose(stream);
	} else if (error != NULL) {
		read_error_line(stream, error);
	} else if (is_data && text_starts_with(value, "[DONE]")) {
		stream->finished = stream->closed = true;
	} else if (*line == ':' || *value == '\0' || sse_field(line, "event") != NULL ||
	    sse_field(line, "id") != NULL || sse_field(line, "retry") != NULL) {
		return;
	} else if ((stream->loose.length > 0 && (!is_data || !text_starts_with(value, "{"))) ||
	    !read_json(stream, value)) {
		buf_printf(&stream->loose, "%s\n", value);
		stream->loose_is_data |= is_data;
	}
}

void
stream_feed(struct stream *stream, const char *bytes, size_t length)
{
	if (stream->error != NULL || stream->closed)
		return;
	buf_append(&stream->line, bytes, length);
	while (stream->error == NULL && !stream->closed) {
		const char *line = sse_next_line(&stream->cursor, &stream->line, &length);

		if (stream->loose.length + (line != NULL ? length : stream->line.length) >
		    STREAM_MAX_BYTES)
			fail(stream, "one event of the answer is longer than the limit of 4 MiB");
		else if (line != NULL)
			read_line(stream, line);
		else
			return;
	}
	buf_free(&stream->line);
}

void
stream_end(struct stream *stream)
{
	stream_feed(stream, "\n", 1);
	if (stream->error == NULL)
		read_loose(stream);
	move_held(stream, stream->think == THINK_INSIDE ? &stream->thinking : &stream->text,
	    stream->held.length);
}

void
stream_clear(struct stream *stream)
{
	for (size_t i = 0; i < stream->call_count; i++) {
		buf_free(&stream->calls[i].id);
		buf_free(&stream->calls[i].name);
		buf_free(&stream->calls[i].arguments);
	}
	buf_free(&stream->text);
	buf_free(&stream->thinking);
	buf_free(&stream->line);
	buf_free(&stream->loose);
	buf_free(&stream->held);
	free(stream->error);
	*stream = (struct stream){ 0 };
}
