libprotocol_a_SOURCES = \
	protocol/arguments.c protocol/arguments.h \
	protocol/catalog.c protocol/catalog.h \
	protocol/characters.c protocol/characters.h \
	protocol/chat.c protocol/chat.h \
	protocol/command_tools.c protocol/command_tools.h \
	protocol/facts.h \
	protocol/file_tools.c protocol/file_tools.h \
	protocol/link.h \
	protocol/mcp.c protocol/mcp.h \
	protocol/mcp_channel.c protocol/mcp_channel.h \
	protocol/mcp_channel_http.c \
	protocol/mcp_channel_stdio.c \
	protocol/mcp_client.c protocol/mcp_client.h \
	protocol/mcp_framing.c protocol/mcp_framing.h \
	protocol/mcp_http.c protocol/mcp_http.h \
	protocol/mcp_request.c \
	protocol/mcp_session.h \
	protocol/memory_tools.c protocol/memory_tools.h \
	protocol/server_tools.c protocol/server_tools.h \
	protocol/state.c protocol/state.h \
	protocol/terminal_tools.c protocol/terminal_tools.h \
	protocol/web_tools.c protocol/web_tools.h

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_mcp_framing
tests_unit_test_mcp_framing_LDADD = $(UNIT_LIBS)
endif
