#include "hub/mcp/message.h"

#include <string.h>

#include "lib/base64.h"
#include "lib/text.h"
#include "protocol/mcp/message.h"

#define VERSION_HEADER "MCP-Protocol-Version"
#define WRAPPED_START "=?base64?"
#define WRAPPED_END "?="

/* Whether it belongs to the stateless family, by its _meta, its method or its header. */
static bool
is_stateless(const struct http_request *http, const json_t *message)
{
	const char *method = json_get_text(message, "method");

	if (mcp_meta(message, MCP_META_VERSION) != NULL || text_equal(method, "server/discover"))
		return true;
	return !text_equal(method, "initialize") &&
	    text_equal(http_header(http, VERSION_HEADER), MCP_STATELESS_VERSION);
}

struct mcp_message
mcp_message_of(const struct exchange *exchange, struct mcp_reply *reply, json_t *message)
{
	return (struct mcp_message){
		.exchange = exchange,
		.reply = reply,
		.message = message,
		.id = json_object_get(message, "id"),
		.params = json_object_get(message, "params"),
		.workspace = http_query(exchange->http, "workspace"),
		.stateless = is_stateless(exchange->http, message),
	};
}

static json_t *
refuse_version(json_t *id, const char *requested)
{
	json_t *error = rpc_error(id, RPC_UNSUPPORTED_VERSION,
	    "MCP version \"%.40s\" is not supported; use " MCP_STATELESS_VERSION
	    ", or initialize with " MCP_HANDSHAKE_VERSION,
	    requested);

	json_object_set_new(json_object_get(error, "error"), "data",
	    json_build(
		"{s:o, s:o}", "supported", mcp_versions(), "requested", json_text(requested)));
	return error;
}

static bool
header_says(const struct http_request *http, const char *name, const char *expected)
{
	const char *value = http_header(http, name);
	size_t wrapping = strlen(WRAPPED_START WRAPPED_END);
	struct buf decoded = { 0 };

	if (!text_starts_with(value, WRAPPED_START) || !text_ends_with(value, WRAPPED_END) ||
	    strlen(value) < wrapping)
		return text_equal(value, expected);
	bool same =
	    base64_decode(&decoded, value + strlen(WRAPPED_START), strlen(value) - wrapping) &&
	    decoded.length == strlen(expected) && text_equal(buf_text(&decoded), expected);
	buf_free(&decoded);
	return same;
}

static json_t *
check_stateless(const struct http_request *http, const json_t *request)
{
	json_t *id = json_object_get(request, "id");
	const char *version = json_string_value(mcp_meta(request, MCP_META_VERSION));
	const char *name = mcp_header_name(request), *wrong = NULL;

	if (version == NULL || !json_is_object(mcp_meta(request, MCP_META_CAPABILITIES)))
		return rpc_error(id, RPC_INVALID_PARAMS,
		    "params._meta must hold " MCP_META_VERSION " and " MCP_META_CAPABILITIES);
	if (!text_equal(http_header(http, VERSION_HEADER), version))
		wrong = VERSION_HEADER;
	else if (!text_equal(version, MCP_STATELESS_VERSION))
		return refuse_version(id, version);
	else if (!text_equal(http_header(http, "Mcp-Method"), json_get_text(request, "method")))
		wrong = "Mcp-Method";
	else if (name != NULL && !header_says(http, "Mcp-Name", name))
		wrong = "Mcp-Name";
	return wrong != NULL ? rpc_error(id, RPC_HEADER_MISMATCH,
				   "the %s header is missing, or differs from the body", wrong)
			     : NULL;
}

json_t *
mcp_check(const struct mcp_message *request)
{
	const struct http_request *http = request->exchange->http;
	const json_t *message = request->message;
	const char *version = http_header(http, VERSION_HEADER);
	enum rpc_kind kind = rpc_kind_of(message);

	if (kind == RPC_INVALID)
		return rpc_error(request->id, RPC_INVALID_REQUEST,
		    "not a JSON-RPC 2.0 message: it needs \"jsonrpc\": \"2.0\", a string \"method\", an object for \"params\", and a string or number for \"id\"");
	if (request->stateless)
		return kind == RPC_REQUEST ? check_stateless(http, message) : NULL;
	if (version != NULL && !mcp_is_handshake_version(version) &&
	    !text_equal(json_get_text(message, "method"), "initialize"))
		return refuse_version(request->id, version);
	return NULL;
}
