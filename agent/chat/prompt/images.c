#include "agent/chat/prompt/images.h"

#include "lib/text.h"

struct selection {
	const struct chat *chat;
	size_t room;
	struct image_count count;
};

static json_t *
load_url(const struct chat *chat, const json_t *part)
{
	json_t *url = json_object_get(json_object_get(part, "image_url"), "url");

	return url != NULL
	    ? json_incref(url)
	    : chat_store_image(chat->db, chat->record.id, json_get_integer(part, "seq", 0),
		  (size_t)json_get_integer(part, "position", 0));
}

static json_t *
image_or_note(struct selection *selection, const json_t *part)
{
	json_t *url = selection->room > 0 ? load_url(selection->chat, part) : NULL;

	if (url != NULL && json_string_length(url) <= selection->room) {
		selection->room -= json_string_length(url);
		selection->count.sent++;
		return json_build("{s:s, s:{s:o}}", "type", "image_url", "image_url", "url", url);
	}
	json_decref(url);
	selection->room = 0;
	selection->count.left_out++;
	return json_build("{s:s, s:s}", "type", "text", "text", "[An image is left out here.]");
}

struct image_count
images_put_messages(const struct conversation *conv, size_t max_bytes, json_t *messages)
{
	struct selection selection = { conv->chat, max_bytes };
	size_t first = json_array_size(messages);

	json_array_extend(messages, conv->context->messages);
	for (size_t at = json_array_size(messages); at-- > first;) {
		json_t *parts = json_object_get(json_array_get(messages, at), "content");

		if (!json_is_array(parts))
			continue;
		if (at - first < conv->context->images_refused)
			selection.room = 0;
		parts = json_copy(parts);
		for (size_t i = json_array_size(parts); i-- > 0;)
			if (text_equal(
				json_get_text(json_array_get(parts, i), "type"), "image_url"))
				json_array_set_new(
				    parts, i, image_or_note(&selection, json_array_get(parts, i)));
		json_array_set_new(
		    messages, at, json_build("{s:s, s:o}", "role", "user", "content", parts));
	}
	return selection.count;
}
