libprotocol_a_SOURCES = \
	protocol/arguments.c protocol/arguments.h \
	protocol/catalog.c protocol/catalog.h \
	protocol/characters.c protocol/characters.h \
	protocol/command_tools.c protocol/command_tools.h \
	protocol/facts.h \
	protocol/file_tools.c protocol/file_tools.h \
	protocol/link.h \
	protocol/mcp.c protocol/mcp.h \
	protocol/server_tools.c protocol/server_tools.h \
	protocol/memory_tools.c protocol/memory_tools.h \
	protocol/state.c protocol/state.h \
	protocol/terminal_tools.c protocol/terminal_tools.h \
	protocol/web_tools.c protocol/web_tools.h
