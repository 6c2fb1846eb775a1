#include "hub/api/routes.h"

#include "hub/mcp/server.h"

const struct route *const hub_routes[] = {
	mcp_routes,
	tool_routes,
	register_routes,
	workspace_routes,
	agent_action_routes,
	model_routes,
	approval_routes,
	audit_routes,
	event_routes,
	policy_routes,
	explain_routes,
	token_routes,
	console_routes,
	metrics_routes,
	openapi_routes,
	chat_routes,
	openai_routes,
	NULL,
};
