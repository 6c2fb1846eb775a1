libprotocol_a_SOURCES = \
	protocol/caller_id.c protocol/caller_id.h \
	protocol/channel.c protocol/channel.h \
	protocol/chat.h \
	protocol/clients/settings.c protocol/clients/settings.h \
	protocol/facts.h \
	protocol/facts_observe.c protocol/facts_observe.h \
	protocol/git/hooks.c protocol/git/hooks.h \
	protocol/git/index.c protocol/git/index.h \
	protocol/git/remotes.c protocol/git/remotes.h \
	protocol/git/repository.c protocol/git/repository.h \
	protocol/helper.c protocol/helper.h \
	protocol/inputs.c protocol/inputs.h \
	protocol/last_start.c protocol/last_start.h \
	protocol/hooks.h \
	protocol/link.h \
	protocol/mode.c protocol/mode.h \
	protocol/retention.c protocol/retention.h \
	protocol/state_dir.c protocol/state_dir.h \
	protocol/token_commands.c protocol/token_commands.h \
	protocol/mcp/client.c protocol/mcp/client.h \
	protocol/mcp/client_internal.h \
	protocol/mcp/client_options.h \
	protocol/mcp/client_request.c \
	protocol/mcp/framing.c protocol/mcp/framing.h \
	protocol/mcp/http.c protocol/mcp/http.h \
	protocol/mcp/message.c protocol/mcp/message.h \
	protocol/mcp/refusal.c protocol/mcp/refusal.h \
	protocol/mcp/transport.c protocol/mcp/transport.h \
	protocol/mcp/transport_http.c \
	protocol/mcp/transport_stdio.c \
	protocol/search/client_glob.c protocol/search/client_glob.h \
	protocol/search/gitignore.c protocol/search/gitignore.h \
	protocol/search/ignore_rules.c protocol/search/ignore_rules.h \
	protocol/search/listings.c protocol/search/listings.h \
	protocol/search/searched.c protocol/search/searched.h \
	protocol/search/search_glob.c protocol/search/search_glob.h \
	protocol/tools/arguments.c protocol/tools/arguments.h \
	protocol/tools/catalog.c protocol/tools/catalog.h \
	protocol/tools/chat.c protocol/tools/chat.h \
	protocol/tools/commands.c \
	protocol/tools/families.h \
	protocol/tools/files.c protocol/tools/files.h \
	protocol/tools/memory.c \
	protocol/tools/render.c protocol/tools/render.h \
	protocol/tools/servers.c protocol/tools/servers.h \
	protocol/tools/terminals.c \
	protocol/tools/tool.c protocol/tools/tool.h \
	protocol/tools/network.c protocol/tools/network.h \
	protocol/tools/web.c

include protocol/secrets/local.mk

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/protocol/test_catalog
tests_unit_protocol_test_catalog_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/protocol/test_git_hooks
tests_unit_protocol_test_git_hooks_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/protocol/test_git_index
tests_unit_protocol_test_git_index_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/protocol/test_git_remotes
tests_unit_protocol_test_git_remotes_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/protocol/test_mcp_framing
tests_unit_protocol_test_mcp_framing_LDADD = $(UNIT_LIBS)
endif
