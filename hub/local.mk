libhub_a_SOURCES = \
	hub/hub.c hub/hub.h \
	hub/api/agent_action.c hub/api/agent_action.h \
	hub/api/approvals.c \
	hub/api/audit.c hub/api/audit.h \
	hub/api/chat.c \
	hub/api/connect.c \
	hub/api/console.c hub/api/console.h \
	hub/api/events.c \
	hub/api/explain.c hub/api/explain.h \
	hub/api/metrics.c hub/api/metrics.h \
	hub/api/models.c \
	hub/api/notify.c hub/api/notify.h \
	hub/api/openai.c \
	hub/api/openapi.c \
	hub/api/policy.c \
	hub/api/policy_reload.c \
	hub/api/register.c \
	hub/api/routes.h \
	hub/api/team_policy.c \
	hub/api/tokens.c \
	hub/api/tools.c \
	hub/api/workspaces.c \
	hub/audit/log.c hub/audit/log.h \
	hub/audit/query.c hub/audit/query.h \
	hub/audit/redact.c hub/audit/redact.h \
	hub/auth/caller.c hub/auth/caller.h \
	hub/auth/origin.c hub/auth/origin.h \
	hub/auth/sessions.c hub/auth/sessions.h \
	hub/auth/tickets.c hub/auth/tickets.h \
	hub/auth/tokens.c hub/auth/tokens.h \
	hub/core/context.c hub/core/context.h \
	hub/core/events.c hub/core/events.h \
	hub/core/reply.c hub/core/reply.h \
	hub/core/revocations.c hub/core/revocations.h \
	hub/core/store.c hub/core/store.h \
	hub/core/watchers.c hub/core/watchers.h \
	hub/exec/agent.c hub/exec/agent.h \
	hub/exec/call_input.c hub/exec/call_input.h \
	hub/exec/chat.c \
	hub/exec/client.c \
	hub/exec/exec.h \
	hub/exec/executors.c hub/exec/executors.h \
	hub/exec/in_hub.c \
	hub/exec/search.c \
	hub/exec/server_tool.c hub/exec/server_tool.h \
	hub/exec/session.c hub/exec/session.h \
	hub/exec/shared_call.c hub/exec/shared_call.h \
	hub/gate/approvals.c hub/gate/approvals.h \
	hub/gate/call.c hub/gate/call.h \
	hub/gate/call_state.h \
	hub/gate/card.c hub/gate/card.h \
	hub/gate/client_call.c hub/gate/client_call.h \
	hub/gate/connections.c hub/gate/connections.h \
	hub/gate/decision.c hub/gate/decision.h \
	hub/gate/held_call.c \
	hub/gate/likeness.c hub/gate/likeness.h \
	hub/gate/policy_read.c hub/gate/policy_read.h \
	hub/gate/policy_set.c hub/gate/policy_set.h \
	hub/gate/policy_verdict.c \
	hub/gate/record.c hub/gate/record.h \
	hub/gate/secret_question.c hub/gate/secret_question.h \
	hub/gate/terminal_owner.c hub/gate/terminal_owner.h \
	hub/gate/validate.c hub/gate/validate.h \
	hub/gate/withdraw.c \
	hub/grants/expiry.c hub/grants/expiry.h \
	hub/grants/grants.c hub/grants/grants.h \
	hub/grants/list.c hub/grants/list.h \
	hub/grants/offer.c hub/grants/offer.h \
	hub/grants/review.c hub/grants/review.h \
	hub/hooks/allowed.c hub/hooks/allowed.h \
	hub/hooks/request.c hub/hooks/request.h \
	hub/hooks/routes.c hub/hooks/routes.h \
	hub/hooks/ticket.c hub/hooks/ticket.h \
	hub/hooks/use.c hub/hooks/use.h \
	hub/http/access.c hub/http/access.h \
	hub/http/router.c hub/http/router.h \
	hub/mcp/message.c hub/mcp/message.h \
	hub/mcp/reply.c hub/mcp/reply.h \
	hub/mcp/server.c hub/mcp/server.h \
	hub/mcp/subscriptions.c hub/mcp/subscriptions.h \
	hub/mcp/tools_call.c hub/mcp/tools_call.h \
	hub/mcp/tools_list.c hub/mcp/tools_list.h \
	hub/proxy/backend.c hub/proxy/backend.h \
	hub/proxy/backends.c hub/proxy/backends.h \
	hub/proxy/proxy.c hub/proxy/proxy.h \
	hub/proxy/session_owner.c hub/proxy/session_owner.h \
	hub/proxy/upstream.c hub/proxy/upstream.h \
	hub/proxy/version_bridge.c hub/proxy/version_bridge.h \
	hub/workspace/agent_request.c hub/workspace/agent_request.h \
	hub/workspace/chat_stream.c hub/workspace/chat_stream.h \
	hub/workspace/names.c hub/workspace/names.h \
	hub/workspace/registry.c hub/workspace/registry.h \
	hub/workspace/team_policy.c hub/workspace/team_policy.h

nodist_libhub_a_SOURCES = generated/openapi_shapes.c
EXTRA_DIST += hub/api/openapi_shapes.json
CLEANFILES += generated/openapi_shapes.c

generated/openapi_shapes.c: $(top_srcdir)/hub/api/openapi_shapes.json
	$(AM_V_GEN)$(MKDIR_P) generated && \
	    $(EMBED) openapi_shapes_text $(top_srcdir)/hub/api/openapi_shapes.json >$@.new && mv $@.new $@
