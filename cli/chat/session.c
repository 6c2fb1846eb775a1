#include "cli/chat/session.h"

#include <event2/event.h>
#include <signal.h>
#include <string.h>

#include "lib/base64.h"
#include "lib/format/encoding.h"
#include "lib/http/url.h"
#include "lib/os/file.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "protocol/chat.h"

static void
on_interrupt(evutil_socket_t number UNUSED, short what UNUSED, void *session)
{
	((struct chat_session *)session)->ctrl_c = true;
}

void
chat_session_open(struct chat_session *session, const struct invocation *invocation)
{
	static const char *const passed_on[] = { "mode", "agent", "model", "effort" };
	char *name = url_encode(invocation->words[0]);

	*session = (struct chat_session){ .workspace = invocation->words[0],
		.route = xasprintf("/api/workspaces/%s", name),
		.fields = json_object(),
		.request_id = secret_new("", 24) };
	free(name);
	client_open(&session->client, invocation);
	session->interrupt =
	    xcheck(evsignal_new(session->client.base, SIGINT, on_interrupt, session));
	evsignal_add(session->interrupt, NULL);
	for (size_t i = 0; i < COUNT_OF(passed_on); i++)
		json_object_set(session->fields, passed_on[i],
		    json_object_get(invocation->flags, passed_on[i]));
}

void
chat_session_close(struct chat_session *session)
{
	chat_session_unfollow(session);
	event_free(session->interrupt);
	client_close(&session->client);
	json_decref(session->fields);
	free(session->request_id);
	free(session->route);
	free(session->id);
}

bool
chat_session_take_ctrl_c(struct chat_session *session)
{
	if (!session->ctrl_c)
		return false;
	session->ctrl_c = session->client.interrupted = false;
	return true;
}

static const char *
image_type(const struct buf *bytes)
{
	static const struct {
		const char *type, *magic;
		size_t at;
	} images[] = { { "png", "\x89PNG", 0 }, { "jpeg", "\xff\xd8\xff", 0 },
		{ "gif", "GIF87a", 0 }, { "gif", "GIF89a", 0 }, { "webp", "WEBPVP8", 8 } };

	for (size_t i = 0; i < COUNT_OF(images) && bytes->length > 16; i++)
		if (text_starts_with(bytes->data + images[i].at, images[i].magic))
			return images[i].type;
	return NULL;
}

static json_t *
read_attachment(const char *path, struct error *err)
{
	struct buf bytes = { 0 }, text = { 0 };
	json_t *attachment = NULL;

	if (file_read(path, CHAT_IMAGE_MAX_BYTES, &bytes, err) == -1) {
		buf_free(&bytes);
		return NULL;
	}
	if (image_type(&bytes) != NULL) {
		char *encoded = base64_encode(bytes.data, bytes.length);

		attachment = json_build("{s:s, s:o, s:o}", "type", "image", "name",
		    json_text(basename(path)), "url",
		    json_sprintf("data:image/%s;base64,%s", image_type(&bytes), encoded));
		free(encoded);
	} else if (encoding_decode(encoding_of_unicode(&bytes), &bytes, &text, err) == -1) {
		error_set(err, ERR_BAD_REQUEST,
		    "%s is neither UTF-8 text nor a PNG, JPEG, GIF or WebP image; convert it",
		    path);
	} else if (text.length > CHAT_MESSAGE_MAX_BYTES) {
		error_set(err, ERR_TOO_LARGE, "%s is larger than 1 MiB; attach a part", path);
	} else {
		attachment = json_build("{s:s, s:o, s:o}", "type", "file", "path", json_text(path),
		    "text", json_text(buf_text(&text) + utf8_bom_length(buf_text(&text))));
	}
	buf_free(&text);
	buf_free(&bytes);
	return attachment;
}

int
chat_session_attach(struct chat_session *session, const char *path, struct error *err)
{
	json_t *list = json_object_get(session->fields, "attachments");

	if (json_array_size(list) == CHAT_MAX_ATTACHMENTS)
		return error_set(err, ERR_TOO_LARGE, "%s: a message takes at most %d attachments",
		    path, CHAT_MAX_ATTACHMENTS);

	json_t *attachment = read_attachment(path, err);
	if (attachment == NULL)
		return -1;
	if (list == NULL)
		json_object_set_new(session->fields, "attachments", list = json_array());
	return json_array_append_new(list, attachment);
}

static void
on_event(const char *name, json_t *data, void *arg)
{
	struct chat_session *session = arg;
	struct error err;

	if (text_equal(name, "error") && json_to_error(data, &err)) {
		session->lost(&err, session->arg);
	} else if (json_get_integer(data, "seq", 0) > session->cursor) {
		session->cursor = json_get_integer(data, "seq", 0);
		session->event(data, session->arg);
	}
}

static void
on_ended(const struct error *err, void *arg)
{
	struct chat_session *session = arg;
	struct error ended;

	session->stream = NULL;
	error_set(&ended, ERR_UNREACHABLE, "the hub stopped sending the chat's events");
	session->lost(err != NULL ? err : &ended, session->arg);
}

void
chat_session_follow(struct chat_session *session)
{

	if (session->stream != NULL || session->id == NULL)
		return;
	char *id = url_encode(session->id);
	session->stream = client_follow(&session->client, on_event, on_ended, session, "GET", NULL,
	    "%s/chats/%s/events?follow=true&after=%lld", session->route, id, session->cursor);
	free(id);
}

void
chat_session_unfollow(struct chat_session *session)
{
	client_stream_cancel(session->stream);
	session->stream = NULL;
}

static void
note_receipt(struct chat_session *session, const json_t *receipt)
{
	json_t *kept = json_build("{s:O*, s:O*}", "mode", json_object_get(session->fields, "mode"),
	    "attachments",
	    json_get_bool(receipt, "for_model", true)
		? NULL
		: json_object_get(session->fields, "attachments"));

	if (session->id == NULL)
		session->id = xstrdup(json_get_text(receipt, "chat_id"));
	if (session->cursor == -1)
		session->cursor = json_get_integer(receipt, "cursor", 0);
	json_decref(session->fields);
	session->fields = kept;
	free(session->request_id);
	session->request_id = secret_new("", 24);
	chat_session_follow(session);
}

char *
chat_session_send(struct chat_session *session, const char *text, bool queue, struct error *err)
{
	double timeout_s = session->client.timeout_s;
	json_t *body = json_build("{s:o, s:o, s:s*, s:b, s:b, s:s}", "workspace",
	    json_text(session->workspace), "message", json_text(text), "chat_id", session->id,
	    "queue", queue, "wait", false, "request_id", session->request_id);
	char *id = NULL;

	json_object_update(body, session->fields);
	session->client.timeout_s = 0;
	json_t *receipt = client_request(&session->client, err, "POST", body, "/api/chat");
	session->client.timeout_s = timeout_s;
	if (receipt == NULL && session->client.interrupted) {
		error_set(err, ERR_OUTCOME_UNKNOWN, "interrupted; the message may have been sent");
	} else if (json_get_text(receipt, "chat_id") != NULL &&
	    json_get_text(receipt, "message_id") != NULL) {
		note_receipt(session, receipt);
		id = xstrdup(json_get_text(receipt, "message_id"));
	} else if (receipt != NULL) {
		error_set(err, ERR_FAILED,
		    "the hub's answer names no chat; restart it with this version");
	}
	json_decref(receipt);
	return id;
}

int
chat_session_act(struct chat_session *session, const char *method, const char *below,
    json_t *body_take, struct error *err)
{
	char *id = url_encode(session->id);
	json_t *reply = client_request(
	    &session->client, err, method, body_take, "%s/chats/%s%s", session->route, id, below);
	int status = reply != NULL ? 0 : -1;

	json_decref(reply);
	free(id);
	return status;
}
