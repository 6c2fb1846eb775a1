libhub_a_SOURCES = \
	hub/access.c hub/access.h \
	hub/api_editor.c hub/api_editor.h \
	hub/api_models.c hub/api_models.h \
	hub/api_registry.c hub/api_registry.h \
	hub/api_rules.c hub/api_rules.h \
	hub/api_terminals.c hub/api_terminals.h \
	hub/api_tools.c hub/api_tools.h \
	hub/approvals.c hub/approvals.h \
	hub/audit.c hub/audit.h \
	hub/audit_query.c hub/audit_query.h \
	hub/backend.c hub/backend.h \
	hub/call.c hub/call.h \
	hub/call_record.c hub/call_record.h \
	hub/call_request.c hub/call_request.h \
	hub/chat_routes.c hub/chat_routes.h \
	hub/chat_tool.c hub/chat_tool.h \
	hub/chat_watch.c hub/chat_watch.h \
	hub/console.c hub/console.h \
	hub/delivery.c hub/delivery.h \
	hub/events.c hub/events.h \
	hub/explain.c hub/explain.h \
	hub/forward.c hub/forward.h \
	hub/grants.c hub/grants.h \
	hub/hub.c hub/hub.h \
	hub/mcp.c hub/mcp.h \
	hub/mcp_bound.c hub/mcp_bound.h \
	hub/mcp_check.c hub/mcp_check.h \
	hub/mcp_reply.c hub/mcp_reply.h \
	hub/mcp_tools.c hub/mcp_tools.h \
	hub/mcp_watch.c hub/mcp_watch.h \
	hub/metrics.c hub/metrics.h \
	hub/notify.c hub/notify.h \
	hub/openai.c hub/openai.h \
	hub/openapi.c hub/openapi.h \
	hub/passage.c hub/passage.h \
	hub/policies.c hub/policies.h \
	hub/proxy.c hub/proxy.h \
	hub/redact.c hub/redact.h \
	hub/registry.c hub/registry.h \
	hub/relay.c hub/relay.h \
	hub/router.c hub/router.h \
	hub/ruling.c hub/ruling.h \
	hub/search_filter.c hub/search_filter.h \
	hub/server_starts.c hub/server_starts.h \
	hub/store.c hub/store.h \
	hub/tickets.c hub/tickets.h \
	hub/tokens.c hub/tokens.h \
	hub/translation.c hub/translation.h \
	hub/workspace_servers.c hub/workspace_servers.h

nodist_libhub_a_SOURCES = generated/openapi_shapes.c
EXTRA_DIST += hub/openapi_shapes.json
CLEANFILES += generated/openapi_shapes.c

generated/openapi_shapes.c: $(top_srcdir)/hub/api/openapi_shapes.json
	$(AM_V_GEN)$(MKDIR_P) generated && \
	    $(EMBED) openapi_shapes_text $(top_srcdir)/hub/api/openapi_shapes.json >$@.new && mv $@.new $@
