#include "hub/mcp/message.h"

#include "hub/mcp/validate.h"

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
		.stateless = mcp_is_stateless(exchange->http, message),
	};
}
