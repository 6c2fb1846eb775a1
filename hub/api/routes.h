/* The tables of the HTTP API, which hub/hub.c lists. Each lies in the file of its name. */
#ifndef HUB_API_ROUTES_H
#define HUB_API_ROUTES_H

#include "hub/http/router.h"

extern const struct route agent_action_routes[];
extern const struct route approval_routes[];
extern const struct route audit_routes[];
extern const struct route chat_routes[];
extern const struct route connect_routes[];
extern const struct route console_routes[];
extern const struct route event_routes[];
extern const struct route explain_routes[];
extern const struct route metrics_routes[];
extern const struct route model_routes[];
extern const struct route openai_routes[];
extern const struct route openapi_routes[];
extern const struct route policy_reload_routes[];
extern const struct route policy_routes[];
extern const struct route register_routes[];
extern const struct route team_policy_routes[];
extern const struct route token_routes[];
extern const struct route tool_routes[];
extern const struct route workspace_routes[];

#endif
