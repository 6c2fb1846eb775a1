#include "hub/proxy/version_bridge.h"

#include "lib/secret.h"
#include "lib/text.h"
#include "lib/timer.h"
#include "protocol/mcp/client.h"
#include "protocol/mcp/message.h"

#define MAX_SCHEMAS 10000

struct translation {
	struct translation_request request;
	struct timer *start;
	struct mcp_request *pending;
	bool is_call; /* what is pending is the client's request, and not our look at the backend */
	void (*done)(json_t *, int, const struct error *, void *);
	void *arg;
};

static const char *const carried_methods[] = { "tools/list", "tools/call", "prompts/list",
	"prompts/get", "resources/list", "resources/templates/list", "resources/read",
	"completion/complete" };

static json_t *
id_of(const struct translation *translation)
{
	return json_object_get(translation->request.message, "id");
}

static void
answer(struct translation *translation, int status, json_t *response_take)
{
	translation->done(response_take, status, NULL, translation->arg);
}

/* The backend's own greeting, less the capabilities that do not carry over. */
static json_t *
greeting_for(const struct translation_request *request, const json_t *theirs)
{
	static const char *const carried[] = { "tools", "prompts", "resources", "completions" };
	const char *version =
	    json_get_text(json_object_get(request->message, "params"), "protocolVersion");
	json_t *server = json_object_get(theirs, "serverInfo"), *capabilities = json_object();
	json_t *ours = json_build("{s:o, s:O*}", "capabilities", capabilities, "instructions",
	    json_object_get(theirs, "instructions"));

	for (size_t i = 0; i < COUNT_OF(carried); i++)
		if (json_object_get(json_object_get(theirs, "capabilities"), carried[i]) != NULL)
			json_object_set_new(capabilities, carried[i], json_object());
	if (server == NULL)
		server = json_object_get(json_object_get(theirs, "_meta"), MCP_META_SERVER);
	server = json_is_object(server) ? json_incref(server) : mcp_implementation();
	json_object_update_new(ours,
	    request->stateless
		? json_build("{s:o, s:{s:o}}", "supportedVersions", mcp_versions(), "_meta",
		      MCP_META_SERVER, server)
		: json_build("{s:s, s:o}", "protocolVersion",
		      mcp_is_handshake_version(version) ? version : MCP_HANDSHAKE_VERSION,
		      "serverInfo", server));
	return ours;
}

/* A stateless backend wants some arguments repeated as headers, and its schemas say which. */
static void
remember_schemas(struct backend *backend, const json_t *response)
{
	json_t *tool;
	size_t index;

	if (json_object_size(backend->schemas) > MAX_SCHEMAS)
		json_object_clear(backend->schemas);
	json_array_foreach(
	    json_object_get(json_object_get(response, "result"), "tools"), index, tool)
		json_object_set(backend->schemas, json_get_text(tool, "name"),
		    json_object_get(tool, "inputSchema"));
}

static void
on_progress(json_t *params, void *arg)
{
	const struct translation *translation = arg;
	json_t *token = mcp_meta(translation->request.message, "progressToken");

	if (token == NULL)
		return;
	params = json_copy(params);
	json_object_set(params, "progressToken", token);
	mcp_reply_notify(
	    translation->request.reply, rpc_notification("notifications/progress", params));
}

static void
on_response(json_t *response, const struct error *err, void *arg)
{
	struct translation *translation = arg;
	json_t *result = json_object_get(response, "result");

	translation->pending = NULL;
	if (response == NULL) {
		translation->done(NULL, 0, err, translation->arg);
		return;
	}
	if (text_equal(json_get_text(result, "resultType"), "input_required")) {
		answer(translation, 200,
		    rpc_error(id_of(translation), RPC_INTERNAL_ERROR,
			"the backend asks the user for input, which the proxy cannot translate for this client; connect with MCP " MCP_STATELESS_VERSION));
		return;
	}
	remember_schemas(translation->request.backend, response);
	if (!translation->request.stateless)
		mcp_result_make_handshake(result);
	response = json_copy(response);
	json_object_set(response, "id", id_of(translation));
	answer(translation, 200, response);
}

static void
carry(struct translation *translation, const char *method)
{
	const struct translation_request *request = &translation->request;
	const char *name = mcp_header_name(request->message);

	translation->is_call = true;
	translation->pending = mcp_request_start(backend_session(request->backend, request->hub),
	    &(struct mcp_request_options){ .method = method,
		.params = json_object_get(request->message, "params"),
		.timeout_s = request->timeout_s,
		.input_schema =
		    name != NULL ? json_object_get(request->backend->schemas, name) : NULL,
		.progress = on_progress,
		.done = on_response,
		.arg = translation });
}

/* As at the hub's own endpoint, the session id only keeps clients' cancellations apart. */
static void
greet(struct translation *translation, const json_t *greeting)
{
	const struct translation_request *request = &translation->request;
	char *session = secret_new("", 26);

	if (!request->stateless)
		mcp_reply_header(request->reply, "Mcp-Session-Id", session);
	free(session);
	answer(translation, 200, rpc_result(id_of(translation), greeting_for(request, greeting)));
}

static void
translate(struct translation *translation, const json_t *greeting)
{
	const struct translation_request *request = &translation->request;
	const char *method = json_get_text(request->message, "method");

	for (size_t i = 0; i < COUNT_OF(carried_methods); i++) {
		if (text_equal(method, carried_methods[i])) {
			carry(translation, method);
			return;
		}
	}
	if (text_equal(method, request->stateless ? "server/discover" : "initialize"))
		greet(translation, greeting);
	else if (!request->stateless && text_equal(method, "ping"))
		answer(translation, 200, rpc_result(id_of(translation), json_object()));
	else
		answer(translation, request->stateless ? 404 : 200,
		    rpc_error(id_of(translation), RPC_UNKNOWN_METHOD,
			"the backend \"%s\" speaks another revision of MCP, and the proxy translates lists, calls and progress, but not %.100s",
			request->backend->name, method));
}

static void
proceed(struct translation *translation, const struct mcp_client *session)
{
	const struct translation_request *request = &translation->request;
	struct backend *backend = request->backend;

	backend->legacy_sse |= mcp_client_is_legacy_sse(session);
	if (!backend->legacy_sse && mcp_client_is_stateless(session) == request->stateless) {
		backend->lacks_handshake = backend->lacks_stateless = false;
		translation->done(NULL, 0, NULL, translation->arg);
	} else if (request->fault != NULL) {
		answer(translation, 400, json_incref(request->fault));
	} else {
		/* A stateless backend may take handshakes too: only a refused opening shows that it
		 * does not. */
		backend->lacks_stateless |= request->stateless;
		backend->lacks_handshake |=
		    text_equal(json_get_text(request->message, "method"), "initialize");
		translate(translation, mcp_client_greeting(session));
	}
}

static void
on_opened(json_t *response, const struct error *err, void *arg)
{
	struct translation *translation = arg;
	const struct mcp_client *session = translation->request.backend->session;
	struct error unreachable;

	translation->pending = NULL;
	remember_schemas(translation->request.backend, response);
	if (mcp_client_greeting(session) != NULL) {
		proceed(translation, session);
		return;
	}
	error_set(&unreachable, ERR_UNREACHABLE, "%s",
	    err != NULL ? err->message : "it ended the session");
	translation->done(NULL, 0, &unreachable, translation->arg);
}

static void
on_start(void *arg)
{
	struct translation *translation = arg;
	const struct translation_request *request = &translation->request;
	struct mcp_client *session = backend_session(request->backend, request->hub);

	if (request->message == NULL)
		answer(translation, 405, NULL);
	else if (rpc_kind_of(request->message) != RPC_REQUEST)
		answer(translation, 202, NULL);
	else if (mcp_client_greeting(session) != NULL)
		proceed(translation, session);
	else /* Any harmless request opens the session. */
		translation->pending = mcp_request_start(session,
		    &(struct mcp_request_options){ .method = "tools/list",
			.gather = "tools",
			.timeout_s = request->timeout_s,
			.done = on_opened,
			.arg = translation });
}

struct translation *
translation_start(const struct translation_request *request,
    void (*done)(json_t *response_take, int status, const struct error *err, void *arg), void *arg)
{
	struct translation *translation = xmalloc(sizeof(*translation));

	*translation = (struct translation){ .request = *request,
		.start = timer_new(request->hub->base, on_start, translation),
		.done = done,
		.arg = arg };
	timer_start(translation->start, 0);
	return translation;
}

bool
translation_free(struct translation *translation)
{
	if (translation == NULL)
		return false;
	bool sent = mcp_request_cancel(translation->pending) && translation->is_call;

	timer_free(translation->start);
	free(translation);
	return sent;
}
