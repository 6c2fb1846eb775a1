#include "agent/models/model_error.h"

#include <string.h>

#include "lib/text.h"

#define QUOTED_MAX_BYTES 600

const char *
model_error_message(const json_t *body)
{
	const json_t *error = json_object_get(body, "error");

	if (json_is_string(error))
		return json_string_value(error);
	if (!json_is_object(error))
		return text_equal(json_get_text(body, "object"), "error")
		    ? json_get_text(body, "message")
		    : NULL;
	const char *message = json_get_text(error, "message");
	return message != NULL ? message : "it gave no reason";
}

static bool
mentions_any(const char *message, const char *const *signs, size_t count)
{
	for (size_t i = 0; message != NULL && i < count; i++)
		if (strcasestr(message, signs[i]) != NULL)
			return true;
	return false;
}

bool
model_error_is_overflow(const char *message)
{
	/* Servers share no code for it. */
	static const char *const signs[] = { "context size", "context length", "context window",
		"context the overflows", "context overflow", "n_keep", "context_length_exceeded",
		"exceed_context_size", "prompt is too long" };

	return mentions_any(message, signs, COUNT_OF(signs));
}

bool
model_error_refuses_image(const char *message)
{
	static const char *const subjects[] = { "image", "vision", "multimodal", "multi-modal" };
	static const char *const refusals[] = { "support", "invalid", "not a multi", "not allowed",
		"not accept", "failed to load", "cannot identify", "decode", "too large",
		"at most" };

	return mentions_any(message, subjects, COUNT_OF(subjects)) &&
	    mentions_any(message, refusals, COUNT_OF(refusals));
}

static const char *
advice_for(int status)
{
	if (status == 401 || status == 403)
		return "it wants another API key: set it with `signalbox models WORKSPACE key SERVER`, or in SIGNALBOX_MODEL_KEY";
	if (status == 404)
		return "check that the model is loaded (/model lists them) and that --model-url ends in /v1; if the server has no list, name the model with --model";
	return "see its log, then send the message again";
}

int
model_error_explain(const struct http_response *response, const char *base_url, struct error *err)
{
	struct error ignored;

	if (response->ending != HTTP_COMPLETE && !response->sent)
		return error_set(err, ERR_MODEL_FAILED,
		    "cannot reach the model server at %s (%s); start LM Studio's server, or name another with --model-url",
		    base_url, response->failure);
	if (response->ending != HTTP_COMPLETE)
		return error_set(err, ERR_MODEL_FAILED,
		    "the answer of the model server at %s was cut off (%s); see that it is still running, then send the message again",
		    base_url, response->failure);

	json_t *body = json_parse(buf_text(&response->body), response->body.length, &ignored);
	const char *message = model_error_message(body);
	char *quoted =
	    text_escaped(message != NULL ? message : buf_text(&response->body), QUOTED_MAX_BYTES);
	error_set(err, ERR_MODEL_FAILED, "the model server at %s answered %d (%s); %s", base_url,
	    response->status, quoted, advice_for(response->status));
	free(quoted);
	json_decref(body);
	return -1;
}
