libprotocol_a_SOURCES = \
	protocol/catalog.c protocol/catalog.h \
	protocol/facts.h \
	protocol/terminal_tools.c protocol/terminal_tools.h
