/* JSON-RPC messages, and the names that MCP's revisions give to things. */
#ifndef PROTOCOL_MCP_MESSAGE_H
#define PROTOCOL_MCP_MESSAGE_H

#include "lib/format/json.h"

/* The newest revision of each family: with an `initialize` handshake, and stateless. */
#define MCP_HANDSHAKE_VERSION "2025-11-25"
#define MCP_STATELESS_VERSION "2026-07-28"

#define MCP_META_VERSION "io.modelcontextprotocol/protocolVersion"
#define MCP_META_CAPABILITIES "io.modelcontextprotocol/clientCapabilities"
#define MCP_META_CLIENT "io.modelcontextprotocol/clientInfo"
#define MCP_META_SERVER "io.modelcontextprotocol/serverInfo"
#define MCP_META_SUBSCRIPTION "io.modelcontextprotocol/subscriptionId"

#define MCP_TOOLS_CHANGED "notifications/tools/list_changed"

enum rpc_code {
	RPC_PARSE_ERROR = -32700,
	RPC_INVALID_REQUEST = -32600,
	RPC_UNKNOWN_METHOD = -32601,
	RPC_INVALID_PARAMS = -32602,
	RPC_INTERNAL_ERROR = -32603,
	RPC_HEADER_MISMATCH = -32020,
	RPC_MISSING_CAPABILITY = -32021,
	RPC_UNSUPPORTED_VERSION = -32022,
};

enum rpc_kind {
	RPC_INVALID,
	RPC_REQUEST,
	RPC_NOTIFICATION,
	RPC_RESPONSE,
};

enum rpc_kind rpc_kind_of(const json_t *message);

/* `id` is borrowed, and may be NULL in an error. `params_take` may be NULL. */
json_t *rpc_request(json_t *id, const char *method, json_t *params_take);
json_t *rpc_notification(const char *method, json_t *params_take);
json_t *rpc_result(json_t *id, json_t *result_take);
json_t *rpc_error(json_t *id, enum rpc_code code, const char *format, ...) PRINTF_LIKE(3, 4);

/* The member of a message's params._meta, or NULL. */
json_t *mcp_meta(const json_t *message, const char *key);

/* Whether it is a handshake revision from 2025-03-26 on. */
bool mcp_is_handshake_version(const char *version);

/* A new array of every revision that signalbox serves, newest first. */
json_t *mcp_versions(void);

/* {name, version} of this program. */
json_t *mcp_implementation(void);

/* What the Mcp-Name header of a stateless request must hold, or NULL if its method has none. */
const char *mcp_header_name(const json_t *request);

/*
 * A key of `object` that some JSON readers would take for another one, of `object` or of `known`;
 * or NULL. Go's ignore letter case and even take ſ for s, and so could act on what was not judged.
 */
const char *mcp_find_misspelt(const json_t *object, const json_t *known);

/* Adds what the stateless revision demands of the result of `method`, where it is missing. */
void mcp_result_make_stateless(json_t *result, const char *method);

/* Takes out of a stateless result what a client of the handshake family would reject. */
void mcp_result_make_handshake(json_t *result);

/* Whether a subscriptions/listen asks for changes of the tools; and the message that opens it. */
bool mcp_listens_for_tools(const json_t *request);
json_t *mcp_acknowledgement(json_t *subscription, bool for_tools);

/* `subscription` is the id of a subscriptions/listen, or NULL in the handshake family. */
json_t *mcp_tools_changed(json_t *subscription);

/* A tool's result as one text block: a string as it is, anything else as compact JSON. */
json_t *mcp_tool_result(const json_t *value, bool is_error);

#endif
