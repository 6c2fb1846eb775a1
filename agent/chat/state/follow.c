#include "agent/chat/state/follow.h"

#include "lib/text.h"
#include "protocol/tools/catalog.h"

struct follower {
	LIST_ENTRY(follower) link;
	struct chat *chat;
	struct job *job;
	json_int_t after;
	char *type;
	bool waits;
};

static void
follower_free(struct follower *follower)
{
	LIST_REMOVE(follower, link);
	free(follower->type);
	free(follower);
}

static void
on_abandoned(void *arg)
{
	struct follower *follower = arg;

	chat_wake(follower->chat);
	follower_free(follower);
}

/* It is not stored, so that old chats are shown as new ones are. */
static void
add_display(json_t *call)
{
	const struct tool *tool = catalog_find_for_chat(json_get_text(call, "tool"));
	const struct tool_heading *heading = tool_heading(tool, json_object_get(call, "arguments"));

	if (tool != NULL)
		json_object_set_new(call, "display",
		    json_build("{s:s*, s:s*, s:b}", "title",
			tool->chat.title != NULL ? tool->chat.title : tool->chat.headings[0].verb,
			"subject", heading != NULL ? heading->param : NULL, "shell",
			tool_param(tool, PARAM_SHELL) != NULL));
}

static void
add_images(const struct chat *chat, json_t *event)
{
	json_t *attachment;
	size_t i;

	json_array_foreach(json_object_get(event, "attachments"), i, attachment)
		if (text_equal(json_get_text(attachment, "type"), "image") &&
		    json_object_get(attachment, "url") == NULL)
			json_object_set_new(attachment, "url",
			    chat_store_image(
				chat->db, chat->record.id, json_get_integer(event, "seq", 0), i));
}

/* Some events, and some fields, only serve to rebuild what the model saw. */
static void
add_if_public(const struct chat *chat, json_t *events, json_t *event)
{
	static const char *const private_types[] = { "setup", "nudge", "aside", "retracted",
		"images_refused" };
	static const char *const private_fields[] = { "prompt", "kept", "asides", "kept_asides",
		"thinking_key", "fixed_bytes" };

	for (size_t i = 0; i < COUNT_OF(private_types); i++)
		if (text_equal(json_get_text(event, "type"), private_types[i]))
			return;
	for (size_t i = 0; i < COUNT_OF(private_fields); i++)
		json_object_del(event, private_fields[i]);
	if (text_equal(json_get_text(event, "type"), "tool_call"))
		add_display(event);
	add_images(chat, event);
	json_array_append(events, event);
}

static void
serve(struct follower *follower)
{
	struct chat *chat = follower->chat;
	struct error err;
	json_t *page = chat_page(chat, follower->after, follower->type, &err);
	json_t *events, *event;
	size_t i;

	if (page != NULL && json_array_size(page) == 0 && follower->waits) {
		json_decref(page);
		if (follower->after < chat->record.cursor)
			follower->after = chat->record.cursor;
		return;
	}
	if (page == NULL) {
		job_fail(follower->job, &err);
		follower_free(follower);
		return;
	}
	events = json_array();
	json_array_foreach(page, i, event) {
		follower->after = json_get_integer(event, "seq", 0);
		add_if_public(chat, events, event);
	}
	job_succeed(follower->job,
	    json_build("{s:o, s:I, s:b}", "events", events, "cursor", follower->after, "more",
		json_array_size(page) > 0 && follower->after < chat->record.cursor));
	json_decref(page);
	follower_free(follower);
}

void
follow_start(struct chat *chat, struct job *job, const json_t *query)
{
	struct follower *follower = xmalloc(sizeof(*follower));

	*follower = (struct follower){
		.chat = chat,
		.job = job,
		.after = json_get_integer(query, "after", 0),
		.type = xstrdup_or_null(json_get_text(query, "type")),
		.waits = json_get_bool(query, "wait", false),
	};
	LIST_INSERT_HEAD(&chat->followers, follower, link);
	job_on_abandoned(job, on_abandoned, follower);
	serve(follower);
}

void
follow_deliver(struct chat *chat)
{
	for (struct follower *at = LIST_FIRST(&chat->followers), *next; at != NULL; at = next) {
		next = LIST_NEXT(at, link);
		serve(at);
	}
}

void
follow_fail_all(struct chat *chat)
{
	for (struct follower *at = LIST_FIRST(&chat->followers), *next; at != NULL; at = next) {
		next = LIST_NEXT(at, link);
		job_failf(at->job, ERR_NOT_FOUND, "the chat was deleted");
		follower_free(at);
	}
}
