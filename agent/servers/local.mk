libagent_a_SOURCES += \
	agent/servers/caches.c agent/servers/caches.h \
	agent/servers/definition.c agent/servers/definition.h \
	agent/servers/file_watch.h \
	agent/servers/file_watch_linux.c \
	agent/servers/launch.c agent/servers/launch.h \
	agent/servers/own_code.c agent/servers/own_code.h \
	agent/servers/server.c agent/servers/server.h \
	agent/servers/sources.c agent/servers/sources.h \
	agent/servers/table.c agent/servers/table.h \
	agent/servers/tool_check.c agent/servers/tool_check.h \
	agent/servers/tools.c agent/servers/tools.h \
	agent/servers/variables.c agent/servers/variables.h \
	agent/servers/watchdog.c agent/servers/watchdog.h
nodist_libagent_a_SOURCES += agent/servers/launcher_script.c
CLEANFILES += agent/servers/launcher_script.c
EXTRA_DIST += agent/servers/launcher.bash

agent/servers/launcher_script.c: agent/servers/launcher.bash
	$(AM_V_GEN)$(MKDIR_P) agent/servers && \
	    $(EMBED) launcher_script $(top_srcdir)/agent/servers/launcher.bash >$@.new && mv $@.new $@
