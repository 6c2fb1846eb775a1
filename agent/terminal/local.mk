libagent_a_SOURCES += \
	agent/terminal/display.c agent/terminal/display.h \
	agent/terminal/exec.c agent/terminal/exec.h \
	agent/terminal/input.c agent/terminal/input.h \
	agent/terminal/level.c agent/terminal/level.h \
	agent/terminal/osdep.h \
	agent/terminal/osdep_linux.c \
	agent/terminal/pty.c agent/terminal/pty.h \
	agent/terminal/question.c agent/terminal/question.h \
	agent/terminal/read.c agent/terminal/read.h \
	agent/terminal/shell.c agent/terminal/shell.h \
	agent/terminal/table.c agent/terminal/table.h \
	agent/terminal/terminal.c agent/terminal/terminal.h \
	agent/terminal/tools.c agent/terminal/tools.h \
	agent/terminal/waiter.c agent/terminal/waiter.h \
	agent/terminal/wider.c agent/terminal/wider.h \
	agent/terminal/vt/keys.c agent/terminal/vt/keys.h \
	agent/terminal/vt/parser.c agent/terminal/vt/parser.h \
	agent/terminal/vt/ring.c agent/terminal/vt/ring.h \
	agent/terminal/vt/screen.c agent/terminal/vt/screen.h \
	agent/terminal/vt/transcript.c agent/terminal/vt/transcript.h

nodist_libagent_a_SOURCES += agent/terminal/shell_script.c
CLEANFILES += agent/terminal/shell_script.c
EXTRA_DIST += agent/terminal/shell.bash

agent/terminal/shell_script.c: agent/terminal/shell.bash
	$(AM_V_GEN)$(MKDIR_P) agent/terminal && \
	    $(EMBED) terminal_shell_script $(top_srcdir)/agent/terminal/shell.bash >$@.new && mv $@.new $@

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/agent/test_terminal_output
tests_unit_agent_test_terminal_output_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/agent/test_pty
tests_unit_agent_test_pty_LDADD = $(UNIT_LIBS)
endif
