libhub_a_SOURCES = \
	hub/events.c hub/events.h \
	hub/hub.c hub/hub.h \
	hub/metrics.c hub/metrics.h \
	hub/store.c hub/store.h \
	hub/api/agent_action.c hub/api/agent_action.h \
	hub/api/chat.c hub/api/chat.h \
	hub/api/console.c hub/api/console.h \
	hub/api/editor.c hub/api/editor.h \
	hub/api/explain.c hub/api/explain.h \
	hub/api/models.c hub/api/models.h \
	hub/api/openai.c hub/api/openai.h \
	hub/api/openapi.c hub/api/openapi.h \
	hub/api/router.c hub/api/router.h \
	hub/api/rules.c hub/api/rules.h \
	hub/api/terminals.c hub/api/terminals.h \
	hub/api/tools.c hub/api/tools.h \
	hub/audit/log.c hub/audit/log.h \
	hub/audit/query.c hub/audit/query.h \
	hub/audit/redact.c hub/audit/redact.h \
	hub/auth/access.c hub/auth/access.h \
	hub/auth/tickets.c hub/auth/tickets.h \
	hub/auth/tokens.c hub/auth/tokens.h \
	hub/exec/chat.c hub/exec/chat.h \
	hub/exec/exec.c hub/exec/exec.h \
	hub/exec/search.c hub/exec/search.h \
	hub/exec/server_start.c hub/exec/server_start.h \
	hub/exec/server_tool.c hub/exec/server_tool.h \
	hub/gate/approvals.c hub/gate/approvals.h \
	hub/gate/call.c hub/gate/call.h \
	hub/gate/decision.c hub/gate/decision.h \
	hub/gate/grants.c hub/gate/grants.h \
	hub/gate/notify.c hub/gate/notify.h \
	hub/gate/policy_set.c hub/gate/policy_set.h \
	hub/gate/record.c hub/gate/record.h \
	hub/gate/validate.c hub/gate/validate.h \
	hub/mcp/reply.c hub/mcp/reply.h \
	hub/mcp/server.c hub/mcp/server.h \
	hub/mcp/subscriptions.c hub/mcp/subscriptions.h \
	hub/mcp/tools_call.c hub/mcp/tools_call.h \
	hub/mcp/tools_list.c hub/mcp/tools_list.h \
	hub/mcp/validate.c hub/mcp/validate.h \
	hub/proxy/backend.c hub/proxy/backend.h \
	hub/proxy/proxy.c hub/proxy/proxy.h \
	hub/proxy/upstream.c hub/proxy/upstream.h \
	hub/proxy/version_bridge.c hub/proxy/version_bridge.h \
	hub/workspace/agent_request.c hub/workspace/agent_request.h \
	hub/workspace/chat_stream.c hub/workspace/chat_stream.h \
	hub/workspace/register.c hub/workspace/register.h \
	hub/workspace/registry.c hub/workspace/registry.h

nodist_libhub_a_SOURCES = generated/openapi_shapes.c
EXTRA_DIST += hub/api/openapi_shapes.json
CLEANFILES += generated/openapi_shapes.c

generated/openapi_shapes.c: $(top_srcdir)/hub/api/openapi_shapes.json
	$(AM_V_GEN)$(MKDIR_P) generated && \
	    $(EMBED) openapi_shapes_text $(top_srcdir)/hub/api/openapi_shapes.json >$@.new && mv $@.new $@
