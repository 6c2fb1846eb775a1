#include "agent/chat/state/message.h"

#include <string.h>

#include "agent/link/link.h"
#include "lib/text.h"
#include "protocol/chat.h"

#define RETURN_TIMEOUT_S 10
#define REQUEST_ID_MAX_BYTES 128

/* Only the picture itself is taken: the model's server would fetch any other URL. */
static bool
is_inline_image(const char *url)
{
	static const char *const starts[] = { "data:image/png;base64,", "data:image/jpeg;base64,",
		"data:image/gif;base64,", "data:image/webp;base64," };

	for (size_t i = 0; i < COUNT_OF(starts); i++)
		if (text_starts_with(url, starts[i]))
			return url[strlen(starts[i])] != '\0';
	return false;
}

static int
check_image(const char *url, struct error *err)
{
	if (!is_inline_image(url))
		return error_set(err, ERR_BAD_REQUEST,
		    "an image's \"url\" must be data:image/png;base64,… (or jpeg, gif or webp)");
	if (strlen(strchr(url, ',') + 1) > CHAT_IMAGE_MAX_BYTES / 3 * 4)
		return error_set(
		    err, ERR_TOO_LARGE, "an image is larger than 6 MiB; scale it down");
	return 0;
}

static int
check_attachment(const json_t *attachment, struct error *err)
{
	const char *type = json_get_text(attachment, "type"),
		   *text = json_get_text(attachment, "text");
	bool is_selection = text_equal(type, "selection");

	if (text_equal(type, "image"))
		return check_image(json_get_text(attachment, "url"), err);
	if (!is_selection && !text_equal(type, "file"))
		return error_set(err, ERR_BAD_REQUEST,
		    "an attachment's \"type\" must be file, selection or image");
	if (json_get_text(attachment, "path") == NULL)
		return error_set(err, ERR_BAD_REQUEST, "an attached %s needs a \"path\"", type);
	if (text == NULL && (is_selection || json_object_get(attachment, "text") != NULL))
		return error_set(
		    err, ERR_BAD_REQUEST, "an attached %s's \"text\" must be text", type);
	if (text != NULL && strlen(text) > CHAT_MESSAGE_MAX_BYTES)
		return error_set(
		    err, ERR_TOO_LARGE, "an attached %s is larger than 1 MiB; attach a part", type);
	return 0;
}

static int
check_body(const json_t *body, struct error *err)
{
	const json_t *attachments = json_object_get(body, "attachments");
	const json_t *request_id = json_object_get(body, "request_id");
	const char *text = json_get_text(body, "message");

	if (request_id != NULL && !json_is_null(request_id) &&
	    (*json_get_or_empty(body, "request_id") == '\0' ||
		json_string_length(request_id) > REQUEST_ID_MAX_BYTES))
		return error_set(err, ERR_BAD_REQUEST,
		    "\"request_id\" must be text of 1 to %d bytes", REQUEST_ID_MAX_BYTES);
	if (text == NULL || (text_is_blank(text) && json_array_size(attachments) == 0))
		return error_set(
		    err, ERR_BAD_REQUEST, "\"message\" must be some text, without NUL");
	if (strlen(text) > CHAT_MESSAGE_MAX_BYTES)
		return error_set(err, ERR_TOO_LARGE,
		    "the message is longer than 1 MiB; put the text in a file and name that");
	if ((attachments != NULL && !json_is_array(attachments) && !json_is_null(attachments)) ||
	    json_array_size(attachments) > CHAT_MAX_ATTACHMENTS)
		return error_set(err, ERR_BAD_REQUEST,
		    "\"attachments\" must be a list of at most %d", CHAT_MAX_ATTACHMENTS);
	for (size_t i = 0; i < json_array_size(attachments); i++)
		if (check_attachment(json_array_get(attachments, i), err) == -1)
			return -1;
	return 0;
}

char *
message_attachment_names(const struct message *message)
{
	struct buf names = { 0 };
	json_t *attachment;
	size_t i;

	json_array_foreach(message->attachments, i, attachment) {
		const char *name = json_get_text(attachment, "path");

		if (name == NULL)
			name = json_get_text(attachment, "name");
		buf_printf(&names, "%s%.300s", i > 0 ? ", " : "", name != NULL ? name : "an image");
	}
	return buf_take(&names);
}

/* The words count too, so that a message that was edited after a failure is a new one. */
static struct digest
make_request_key(const struct message *message, const char *request_id)
{
	char *names = message_attachment_names(message);
	char *whole = xasprintf("%s\n%s\n%s\n%s", secret_digest(message->caller).text,
	    secret_digest(request_id).text, secret_digest(names).text, message->text);
	struct digest key = secret_digest(whole);

	free(whole);
	free(names);
	return key;
}

struct message *
message_new(struct agent *agent, const json_t *arguments, struct error *err)
{
	const json_t *body = json_object_get(arguments, "body");

	if (check_body(body, err) == -1)
		return NULL;

	struct message *message = xmalloc(sizeof(*message));
	*message = (struct message){
		.agent = agent,
		.id = secret_new("msg_", 16),
		.text = xstrdup(json_get_or_empty(body, "message")),
		.caller = xstrdup(json_get_or_empty(arguments, "caller")),
		.authority.is_operator = json_get_bool(arguments, "operator", false),
		.authority.mode = MODE_MANUAL,
		.queue = json_get_bool(body, "queue", false),
		.attachments = json_array(),
		.later_profiles = json_object(),
	};
	mode_from_name(json_get_text(arguments, "mode"), &message->authority.mode);
	json_array_extend(message->attachments, json_object_get(body, "attachments"));
	if (json_get_text(body, "request_id") != NULL)
		message->request_key = make_request_key(message, json_get_text(body, "request_id"));
	return message;
}

void
message_free(struct message *message)
{
	if (message == NULL)
		return;
	authority_clear(message->agent, &message->authority);
	json_decref(message->attachments);
	json_decref(message->profile);
	json_decref(message->later_profiles);
	json_decref(message->command);
	free(message->id);
	free(message->text);
	free(message->caller);
	free(message->objective);
	free(message->arguments);
	free(message);
}

bool
message_can_steer(const struct message *message)
{
	return message->builtin == NULL && message->command == NULL && message->objective == NULL;
}

/* A hub that cannot be reached has lost its tickets anyway. */
static void
on_returned(struct http_response *response UNUSED, void *arg UNUSED)
{
}

void
authority_clear(struct agent *agent, struct authority *authority)
{
	if (authority->ticket != NULL)
		link_post(agent->link, CHAT_TICKET_RETURN_ROUTE,
		    json_build("{s:s}", "ticket", authority->ticket), RETURN_TIMEOUT_S, on_returned,
		    NULL);
	free(authority->ticket);
	authority->ticket = NULL;
}

void
authority_merge(struct authority *kept, struct authority *joining)
{
	enum call_mode mode = mode_stricter(kept->mode, joining->mode);

	/* Between equals keep the newer ticket: the hub may have restarted since the older. */
	if (kept->is_operator || !joining->is_operator) {
		struct authority earlier = *kept;

		*kept = *joining;
		*joining = earlier;
	}
	kept->mode = mode;
}
