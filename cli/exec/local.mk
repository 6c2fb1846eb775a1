signalbox_SOURCES += \
	cli/exec/command.c \
	cli/exec/input.h cli/exec/input_linux.c \
	cli/exec/line.c cli/exec/line.h \
	cli/exec/listener.c cli/exec/listener.h \
	cli/exec/relay.c cli/exec/relay.h \
	cli/exec/streams.c cli/exec/streams.h

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/cli/test_exec_line
tests_unit_cli_test_exec_line_SOURCES = tests/unit/cli/test_exec_line.c cli/exec/line.c
tests_unit_cli_test_exec_line_LDADD = $(UNIT_LIBS)
endif
