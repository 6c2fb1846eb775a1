#include "hub/proxy/version_bridge.h"

#include "lib/loop.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "protocol/mcp/client.h"
#include "protocol/mcp/message.h"

#define MAX_SCHEMAS 10000

struct bridge {
	struct bridge_request request;
	struct timer *start;
	struct mcp_request *pending;
	void (*done)(json_t *, int, const struct error *, void *);
	void *arg;
};

static const char *const carried_methods[] = { "tools/list", "tools/call", "prompts/list",
	"prompts/get", "resources/list", "resources/templates/list", "resources/read",
	"completion/complete" };

static json_t *
id_of(const struct bridge *bridge)
{
	return json_object_get(bridge->request.message, "id");
}

static void
answer(struct bridge *bridge, int status, json_t *response_take)
{
	bridge->done(response_take, status, NULL, bridge->arg);
}

/* The backend's own greeting, less the capabilities that do not carry over. */
static json_t *
greeting_for(const struct bridge_request *request, const json_t *theirs)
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
	const struct bridge *bridge = arg;
	json_t *token = mcp_meta(bridge->request.message, "progressToken");

	if (token == NULL)
		return;
	params = json_copy(params);
	json_object_set(params, "progressToken", token);
	mcp_reply_notify(bridge->request.reply, rpc_notification("notifications/progress", params));
}

static void
on_response(json_t *response, const struct error *err, void *arg)
{
	struct bridge *bridge = arg;
	json_t *result = json_object_get(response, "result");

	bridge->pending = NULL;
	if (response == NULL) {
		bridge->done(NULL, 0, err, bridge->arg);
		return;
	}
	if (text_equal(json_get_text(result, "resultType"), "input_required")) {
		answer(bridge, 200,
		    rpc_error(id_of(bridge), RPC_INTERNAL_ERROR,
			"the backend asks the user for input, which the proxy cannot translate for this client; connect with MCP " MCP_STATELESS_VERSION));
		return;
	}
	remember_schemas(bridge->request.backend, response);
	if (!bridge->request.stateless)
		mcp_result_make_handshake(result);
	response = json_copy(response);
	json_object_set(response, "id", id_of(bridge));
	answer(bridge, 200, response);
}

static void
carry(struct bridge *bridge, const char *method)
{
	const struct bridge_request *request = &bridge->request;
	const char *name = mcp_header_name(request->message);

	bridge->pending = mcp_request_start(backend_session(request->backend, request->hub),
	    &(struct mcp_request_options){ .method = method,
		.params = json_object_get(request->message, "params"),
		.timeout_s = request->timeout_s,
		.input_schema =
		    name != NULL ? json_object_get(request->backend->schemas, name) : NULL,
		.progress = on_progress,
		.done = on_response,
		.arg = bridge });
}

/* As at the hub's own endpoint, the session id only keeps clients' cancellations apart. */
static void
greet(struct bridge *bridge, const json_t *greeting)
{
	const struct bridge_request *request = &bridge->request;
	char *session = secret_new("", 26);

	if (!request->stateless)
		mcp_reply_header(request->reply, "Mcp-Session-Id", session);
	free(session);
	answer(bridge, 200, rpc_result(id_of(bridge), greeting_for(request, greeting)));
}

static void
translate(struct bridge *bridge, const json_t *greeting)
{
	const struct bridge_request *request = &bridge->request;
	const char *method = json_get_text(request->message, "method");

	for (size_t i = 0; i < COUNT_OF(carried_methods); i++) {
		if (text_equal(method, carried_methods[i])) {
			carry(bridge, method);
			return;
		}
	}
	if (text_equal(method, request->stateless ? "server/discover" : "initialize"))
		greet(bridge, greeting);
	else if (!request->stateless && text_equal(method, "ping"))
		answer(bridge, 200, rpc_result(id_of(bridge), json_object()));
	else
		answer(bridge, request->stateless ? 404 : 200,
		    rpc_error(id_of(bridge), RPC_UNKNOWN_METHOD,
			"the backend \"%s\" speaks another revision of MCP, and the proxy translates lists, calls and progress, but not %.100s",
			request->backend->name, method));
}

static void
proceed(struct bridge *bridge, const struct mcp_client *session)
{
	const struct bridge_request *request = &bridge->request;
	struct backend *backend = request->backend;

	backend->legacy_sse |= mcp_client_is_legacy_sse(session);
	if (!backend->legacy_sse && mcp_client_is_stateless(session) == request->stateless) {
		backend->lacks_handshake = backend->lacks_stateless = false;
		bridge->done(NULL, 0, NULL, bridge->arg);
	} else if (request->refusal != NULL) {
		answer(bridge, 400, json_incref(request->refusal));
	} else {
		/* A stateless backend may take handshakes too, unless it refused one. */
		backend->lacks_stateless |= request->stateless;
		backend->lacks_handshake |=
		    text_equal(json_get_text(request->message, "method"), "initialize");
		translate(bridge, mcp_client_greeting(session));
	}
}

static void
on_opened(json_t *response, const struct error *err, void *arg)
{
	struct bridge *bridge = arg;
	const struct mcp_client *session = bridge->request.backend->session;
	struct error unreachable;

	bridge->pending = NULL;
	remember_schemas(bridge->request.backend, response);
	if (mcp_client_greeting(session) != NULL) {
		proceed(bridge, session);
		return;
	}
	error_set(&unreachable, ERR_UNREACHABLE, "%s",
	    err != NULL ? err->message : "it ended the session");
	bridge->done(NULL, 0, &unreachable, bridge->arg);
}

static void
on_start(void *arg)
{
	struct bridge *bridge = arg;
	const struct bridge_request *request = &bridge->request;
	struct mcp_client *session = backend_session(request->backend, request->hub);

	if (request->message == NULL)
		answer(bridge, 405, NULL);
	else if (rpc_kind_of(request->message) != RPC_REQUEST)
		answer(bridge, 202, NULL);
	else if (mcp_client_greeting(session) != NULL)
		proceed(bridge, session);
	else /* Any harmless request opens the session. */
		bridge->pending = mcp_request_start(session,
		    &(struct mcp_request_options){ .method = "tools/list",
			.gather = "tools",
			.timeout_s = request->timeout_s,
			.done = on_opened,
			.arg = bridge });
}

struct bridge *
bridge_start(const struct bridge_request *request,
    void (*done)(json_t *response_take, int status, const struct error *err, void *arg), void *arg)
{
	struct bridge *bridge = xmalloc(sizeof(*bridge));

	*bridge = (struct bridge){ .request = *request,
		.start = timer_new(request->hub->base, on_start, bridge),
		.done = done,
		.arg = arg };
	timer_start(bridge->start, 0);
	return bridge;
}

void
bridge_free(struct bridge *bridge)
{
	if (bridge == NULL)
		return;
	mcp_request_cancel(bridge->pending);
	timer_free(bridge->start);
	free(bridge);
}
