libprotocol_a_SOURCES = \
	protocol/arguments.c protocol/arguments.h \
	protocol/catalog.c protocol/catalog.h \
	protocol/facts.h \
	protocol/link.h \
	protocol/mcp.c protocol/mcp.h \
	protocol/server_tools.c protocol/server_tools.h \
	protocol/state.c protocol/state.h \
	protocol/terminal_tools.c protocol/terminal_tools.h
