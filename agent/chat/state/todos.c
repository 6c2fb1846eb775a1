#include "agent/chat/state/todos.h"

#include <string.h>

#include "lib/text.h"

#define MAX_TODOS 100
#define CONTENT_MAX_BYTES 500

static const char *
status_of(const json_t *item)
{
	const char *status = json_get_or_empty(item, "status");

	if (strcasestr(status, "progress") != NULL || strcasecmp(status, "doing") == 0)
		return "in_progress";
	if (strncasecmp(status, "complete", 8) == 0 || strcasecmp(status, "done") == 0)
		return "completed";
	return "pending";
}

static const char *
content_of(const json_t *item)
{
	static const char *const keys[] = { "content", "text", "title", "task" };

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (json_get_text(item, keys[i]) != NULL)
			return json_get_text(item, keys[i]);
	return json_string_value(item);
}

static json_t *
read_list(const json_t *given)
{
	json_t *todos =
	    json_is_array(given) && json_array_size(given) <= MAX_TODOS ? json_array() : NULL;

	for (size_t i = 0; todos != NULL && i < json_array_size(given); i++) {
		const json_t *item = json_array_get(given, i);

		if (content_of(item) == NULL) {
			json_decref(todos);
			return NULL;
		}
		char *content = text_headline(content_of(item), CONTENT_MAX_BYTES);
		json_array_append_new(todos,
		    json_build(
			"{s:o, s:s}", "content", json_text(content), "status", status_of(item)));
		free(content);
	}
	return todos;
}

int
todos_write(struct chat *chat, const json_t *arguments, struct buf *output, struct error *err)
{
	const json_t *given = json_object_get(arguments, "todos");
	/* Small models send the list as a string. */
	json_t *parsed = json_is_string(given)
	    ? json_parse_lenient(json_string_value(given), json_string_length(given))
	    : NULL;
	json_t *todos = read_list(parsed != NULL ? parsed : given);
	size_t completed = 0;

	json_decref(parsed);
	if (todos == NULL)
		return error_set(err, ERR_BAD_REQUEST,
		    "\"todos\" must be a list of at most %d items, each with content and status",
		    MAX_TODOS);
	for (size_t i = 0; i < json_array_size(todos); i++)
		completed +=
		    strcmp(json_get_or_empty(json_array_get(todos, i), "status"), "completed") == 0;
	buf_printf(output, "Saved: %zu of %zu completed.", completed, json_array_size(todos));
	chat_emit(chat, "todos", json_build("{s:o}", "todos", todos));
	return 0;
}

json_t *
todos_read(struct chat *chat)
{
	json_t *event = chat_last(chat, "todos");
	json_t *todos = event != NULL ? json_incref(json_object_get(event, "todos")) : json_array();

	json_decref(event);
	return todos;
}
