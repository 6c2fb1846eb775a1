libagent_a_SOURCES += \
	agent/servers/definition.c agent/servers/definition.h \
	agent/servers/file_watch.h \
	agent/servers/file_watch_linux.c \
	agent/servers/server.c agent/servers/server.h \
	agent/servers/sources.c agent/servers/sources.h \
	agent/servers/table.c agent/servers/table.h \
	agent/servers/tool_check.c agent/servers/tool_check.h \
	agent/servers/tools.c agent/servers/tools.h \
	agent/servers/variables.c agent/servers/variables.h \
	agent/servers/watchdog.c agent/servers/watchdog.h
