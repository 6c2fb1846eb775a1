#include "protocol/mcp/message.h"

#include <string.h>

#include "config.h"
#include "lib/text.h"

static const char *const handshake_versions[] = { MCP_HANDSHAKE_VERSION, "2025-06-18",
	"2025-03-26" };

enum rpc_kind
rpc_kind_of(const json_t *message)
{
	const json_t *id = json_object_get(message, "id");
	const json_t *params = json_object_get(message, "params");

	if (!text_equal(json_get_text(message, "jsonrpc"), "2.0"))
		return RPC_INVALID;
	if (json_object_get(message, "method") == NULL)
		return json_object_get(message, "result") != NULL ||
			json_object_get(message, "error") != NULL
		    ? RPC_RESPONSE
		    : RPC_INVALID;
	if (json_get_text(message, "method") == NULL ||
	    (params != NULL && !json_is_object(params) && !json_is_null(params)))
		return RPC_INVALID;
	if (id == NULL)
		return RPC_NOTIFICATION;
	return json_is_string(id) || json_is_number(id) ? RPC_REQUEST : RPC_INVALID;
}

json_t *
rpc_request(json_t *id, const char *method, json_t *params_take)
{
	return json_build("{s:s, s:O*, s:s, s:o*}", "jsonrpc", "2.0", "id", id, "method", method,
	    "params", params_take);
}

json_t *
rpc_notification(const char *method, json_t *params_take)
{
	return rpc_request(NULL, method, params_take);
}

json_t *
rpc_result(json_t *id, json_t *result_take)
{
	return json_build("{s:s, s:O, s:o}", "jsonrpc", "2.0", "id", id, "result", result_take);
}

json_t *
rpc_error(json_t *id, enum rpc_code code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *message = xvasprintf(format, args);
	va_end(args);

	json_t *error = json_build("{s:s, s:O?, s:{s:i, s:o}}", "jsonrpc", "2.0", "id",
	    json_is_string(id) || json_is_number(id) ? id : NULL, "error", "code", (int)code,
	    "message", json_text(message));
	free(message);
	return error;
}

json_t *
mcp_meta(const json_t *message, const char *key)
{
	return json_object_get(json_object_get(json_object_get(message, "params"), "_meta"), key);
}

bool
mcp_is_handshake_version(const char *version)
{
	for (size_t i = 0; i < COUNT_OF(handshake_versions); i++)
		if (text_equal(version, handshake_versions[i]))
			return true;
	return false;
}

json_t *
mcp_versions(void)
{
	json_t *versions = json_build("[s]", MCP_STATELESS_VERSION);

	for (size_t i = 0; i < COUNT_OF(handshake_versions); i++)
		json_array_append_new(versions, json_string(handshake_versions[i]));
	return versions;
}

json_t *
mcp_implementation(void)
{
	return json_build("{s:s, s:s}", "name", PACKAGE_NAME, "version", PACKAGE_VERSION);
}

const char *
mcp_header_name(const json_t *request)
{
	const char *method = json_get_text(request, "method");
	const json_t *params = json_object_get(request, "params");

	if (text_equal(method, "tools/call") || text_equal(method, "prompts/get"))
		return json_get_text(params, "name");
	return text_equal(method, "resources/read") ? json_get_text(params, "uri") : NULL;
}

static char *
fold_key(const char *key)
{
	/* Long s, the Kelvin sign, and the Turkish i's. */
	static const char *const odd_letters[][2] = { { "\u017f", "s" }, { "\u212a", "k" },
		{ "\u0130", "i" }, { "\u0131", "i" } };
	char *folded = xstrdup(key), *end = folded;

	while (*key != '\0') {
		size_t odd = 0;

		while (odd < COUNT_OF(odd_letters) && !text_starts_with(key, odd_letters[odd][0]))
			odd++;
		if (odd < COUNT_OF(odd_letters)) {
			*end++ = odd_letters[odd][1][0];
			key += strlen(odd_letters[odd][0]);
		} else {
			*end++ = (char)(*key >= 'A' && *key <= 'Z' ? *key + 'a' - 'A' : *key);
			key++;
		}
	}
	*end = '\0';
	return folded;
}

/* Returns whether a key like it was there already. */
static bool
note_key(json_t *seen, const char *key)
{
	char *folded = fold_key(key);
	bool was_seen = json_object_get(seen, folded) != NULL;

	json_object_set_new_nocheck(seen, folded, json_true());
	free(folded);
	return was_seen;
}

const char *
mcp_find_misspelt(const json_t *object, const json_t *known)
{
	json_t *seen = json_object(), *value;
	const char *key, *misspelt = NULL;

	json_object_foreach((json_t *)known, key, value)
		note_key(seen, key);
	json_object_foreach((json_t *)object, key, value)
		if (json_object_get(known, key) == NULL && note_key(seen, key))
			misspelt = key;
	json_decref(seen);
	return misspelt;
}

void
mcp_result_make_stateless(json_t *result, const char *method)
{
	json_t *demanded = json_build("{s:s}", "resultType", "complete");

	if (text_ends_with(method, "/list") || text_equal(method, "resources/read") ||
	    text_equal(method, "server/discover")) {
		json_object_set_new(demanded, "ttlMs", json_integer(0));
		json_object_set_new(demanded, "cacheScope", json_string("private"));
	}
	json_object_update_missing(result, demanded);
	json_decref(demanded);
}

void
mcp_result_make_handshake(json_t *result)
{
	if (!json_is_object(json_object_get(result, "structuredContent")))
		json_object_del(result, "structuredContent");
	json_object_del(result, "resultType");
	json_object_del(result, "ttlMs");
	json_object_del(result, "cacheScope");
}

bool
mcp_listens_for_tools(const json_t *request)
{
	return json_get_bool(json_object_get(json_object_get(request, "params"), "notifications"),
	    "toolsListChanged", false);
}

json_t *
mcp_acknowledgement(json_t *subscription, bool for_tools)
{
	return rpc_notification("notifications/subscriptions/acknowledged",
	    json_build("{s:{s:O}, s:{s:o*}}", "_meta", MCP_META_SUBSCRIPTION, subscription,
		"notifications", "toolsListChanged", for_tools ? json_true() : NULL));
}

json_t *
mcp_tools_changed(json_t *subscription)
{
	return rpc_notification(MCP_TOOLS_CHANGED,
	    subscription != NULL
		? json_build("{s:{s:O}}", "_meta", MCP_META_SUBSCRIPTION, subscription)
		: NULL);
}

json_t *
mcp_tool_result(const json_t *value, bool is_error)
{
	json_t *text = json_is_string(value) ? json_incref((json_t *)value) : json_stringify(value);

	return json_build(
	    "{s:[{s:s, s:o}], s:b}", "content", "type", "text", "text", text, "isError", is_error);
}
