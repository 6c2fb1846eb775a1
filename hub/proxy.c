#include "hub/proxy.h"

#include <string.h>
#include <strings.h>

#include "hub/mcp.h"
#include "hub/mcp_check.h"
#include "hub/passage.h"
#include "hub/policies.h"
#include "lib/text.h"
#include "protocol/mcp.h"

#define MAX_HOPS 8

/* What is not a tool call, and so is passed on unjudged. */
struct transit {
	struct mcp_debt debt;
	struct passage *passage;
	json_t *id;
};

static void
transit_free(void *arg)
{
	struct transit *transit = arg;

	passage_free(transit->passage);
	json_decref(transit->id);
	free(transit);
}

static void
on_passed(const struct passage_ending *ending, void *arg)
{
	struct transit *transit = arg;
	json_t *response = ending->response_take;

	if (ending->error != NULL &&
	    (transit->id != NULL || !mcp_reply_is_streaming(transit->debt.reply)))
		response = rpc_error(transit->id, RPC_INTERNAL_ERROR, "%s", ending->error->message);
	mcp_reply_settle(&transit->debt, ending->status, response);
	transit_free(transit);
}

static void
pass(const struct mcp_message *request)
{
	struct transit *transit = xmalloc(sizeof(*transit));

	*transit = (struct transit){ .passage = passage_new(request),
		.id = rpc_kind_of(request->message) == RPC_REQUEST ? json_incref(request->id)
								   : NULL };
	mcp_reply_owe(request->reply, &transit->debt, transit_free, transit);
	passage_start(transit->passage, on_passed, transit);
}

static bool
is_ascii(const char *text)
{
	for (; *text != '\0'; text++)
		if ((unsigned char)*text >= 0x80)
			return false;
	return true;
}

/*
 * Some JSON readers match keys in any letter case, and even take ſ for s. They would then act on
 * a member that the policy did not judge.
 */
static const char *
find_lookalike(json_t *object, const char *const *judged)
{
	const char *key;
	json_t *value;

	json_object_foreach(object, key, value) {
		if (!is_ascii(key))
			return key;
		for (const char *const *name = judged; *name != NULL; name++)
			if (strcasecmp(key, *name) == 0 && strcmp(key, *name) != 0)
				return key;
	}
	return NULL;
}

static const char *
find_twin(json_t *arguments)
{
	json_t *seen = json_object(), *value;
	const char *key, *twin = NULL;

	json_object_foreach(arguments, key, value) {
		char *folded = xstrdup(key);
		for (char *letter = folded; *letter != '\0'; letter++)
			*letter = (char)(*letter >= 'A' && *letter <= 'Z' ? *letter + 'a' - 'A'
									  : *letter);
		if (json_object_get(seen, folded) != NULL ||
		    (strcmp(folded, "command") == 0 && strcmp(key, folded) != 0))
			twin = key;
		json_object_set(seen, folded, json_true());
		free(folded);
	}
	json_decref(seen);
	return twin;
}

static json_t *
check_unambiguous(const struct mcp_message *request, const char *method)
{
	const char *odd =
	    find_lookalike(request->message, (const char *[]){ "method", "params", "id", NULL });

	if (odd == NULL && text_equal(method, "tools/call"))
		odd =
		    find_lookalike(request->params, (const char *[]){ "name", "arguments", NULL });
	if (odd == NULL && text_equal(method, "tools/call"))
		odd = find_twin(json_object_get(request->params, "arguments"));
	if (odd == NULL && method != NULL && !text_equal(method, "tools/call") &&
	    (!is_ascii(method) || strcasestr(method, "tools/call") != NULL))
		odd = method;
	if (odd != NULL)
		return rpc_error(request->id, RPC_INVALID_REQUEST,
		    "\"%.100s\" could be taken for another name; spell it exactly", odd);
	if (text_equal(method, "tools/call") && rpc_kind_of(request->message) != RPC_REQUEST)
		return rpc_error(NULL, RPC_INVALID_REQUEST, "tools/call needs an id");
	return NULL;
}

/* The hub cannot tell which workspace anything but a tool call concerns. */
static bool
fits_scope(const struct mcp_message *request, const char *method)
{
	static const char *const neutral[] = { "initialize", "server/discover", "ping",
		"tools/list", "tools/call" };

	for (size_t i = 0; i < COUNT_OF(neutral); i++)
		if (text_equal(method, neutral[i]))
			return request->workspace == NULL ||
			    access_sees_workspace(&request->exchange->who, request->workspace);
	return request->exchange->who.workspaces[0] == '\0' ||
	    rpc_kind_of(request->message) != RPC_REQUEST;
}

static void
take_message(const struct mcp_message *request)
{
	const char *method = json_get_text(request->message, "method");
	bool is_call = text_equal(method, "tools/call");
	json_t *refusal = check_unambiguous(request, method);

	/* All else is the backend's to refuse, in its own words. */
	if (refusal == NULL && (is_call || rpc_kind_of(request->message) == RPC_INVALID))
		refusal = mcp_check(request->exchange->http, request->message);
	if (refusal != NULL) {
		mcp_reply_add(request->reply, 400, refusal);
	} else if (!fits_scope(request, method)) {
		mcp_reply_add(request->reply, 200,
		    rpc_error(request->id, RPC_UNKNOWN_METHOD,
			"this token is limited to some workspaces, so it may only list and call their tools"));
	} else if (is_call) {
		mcp_tools_call(request);
	} else {
		pass(request);
		if (text_equal(method, "notifications/cancelled"))
			mcp_tools_cancel(request);
	}
}

static void
take_foreign(const struct exchange *exchange, struct backend *backend)
{
	struct mcp_reply *reply = mcp_reply_new(exchange->http, false);
	bool is_post = text_equal(http_method(exchange->http), "POST");
	struct error err;
	json_t *body = is_post ? http_body_json(exchange->http, &err) : NULL;
	struct mcp_message request = mcp_message_of(exchange, reply, body);

	request.backend = backend;
	if (!is_post)
		pass(&request);
	else if (body == NULL)
		mcp_reply_add(reply, 400, rpc_error(NULL, RPC_PARSE_ERROR, "%s", err.message));
	else if (json_is_array(body))
		mcp_reply_add(reply, 400,
		    rpc_error(NULL, RPC_INVALID_REQUEST,
			"the proxy takes no batches; send each request by itself"));
	else
		take_message(&request);
	mcp_reply_close(reply);
	json_decref(body);
}

static void
take_request(const struct exchange *exchange)
{
	struct backend *backend = policies_of_backend(exchange->hub, exchange->who.via)->backend;
	const char *verb = http_method(exchange->http);
	bool is_own = backend_is_own_hub(backend, exchange->hub);

	if (!text_equal(verb, "POST") &&
	    (is_own || (!text_equal(verb, "GET") && !text_equal(verb, "DELETE")))) {
		http_add_header(exchange->http, "Allow", is_own ? "POST" : "GET, POST, DELETE");
		http_reply_errorf(
		    exchange->http, ERR_BAD_METHOD, "%s does not take %s", backend->path, verb);
	} else if (is_own && !text_ends_with(backend->url, "/mcp") &&
	    !text_ends_with(backend->url, "/mcp/")) {
		http_reply_errorf(exchange->http, ERR_UNREACHABLE,
		    "the url of the backend \"%s\" is this hub, but not its /mcp; leave the path and query out of it",
		    backend->name);
	} else if (is_own) {
		mcp_serve(exchange);
	} else if (mcp_hops(exchange->http) >= MAX_HOPS) {
		http_reply_errorf(exchange->http, ERR_UNREACHABLE,
		    "the backend \"%s\" leads round in a circle; mend its url", backend->name);
	} else {
		take_foreign(exchange, backend);
	}
}

const struct route proxy_route = { .role = ROLE_CALLER,
	.max_body = HTTP_MAX_BODY_BYTES,
	.handle = take_request,
	.raw_body = true };
