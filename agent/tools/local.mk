libagent_a_SOURCES += \
	agent/tools/command.c \
	agent/tools/common.c agent/tools/common.h \
	agent/tools/span.c agent/tools/span.h \
	agent/tools/files/by_client.c agent/tools/files/by_client.h \
	agent/tools/files/change.c agent/tools/files/change.h \
	agent/tools/files/edit.c agent/tools/files/edit.h \
	agent/tools/files/edit_indent.c agent/tools/files/edit_indent.h \
	agent/tools/files/edit_normalize.c agent/tools/files/edit_normalize.h \
	agent/tools/files/files.c agent/tools/files/files.h \
	agent/tools/files/hard_links.c agent/tools/files/hard_links.h \
	agent/tools/files/line_range.c agent/tools/files/line_range.h \
	agent/tools/files/nofollow.c agent/tools/files/nofollow.h \
	agent/tools/files/observer.c agent/tools/files/observer.h \
	agent/tools/files/search.c \
	agent/tools/files/version.c agent/tools/files/version.h \
	agent/tools/memory/store.c agent/tools/memory/store.h \
	agent/tools/memory/tools.c \
	agent/tools/skills/description.c agent/tools/skills/description.h \
	agent/tools/skills/index.c agent/tools/skills/index.h \
	agent/tools/skills/tools.c \
	agent/tools/web/engines.c agent/tools/web/engines.h \
	agent/tools/web/html.c agent/tools/web/html.h \
	agent/tools/web/search.c

EXTRA_DIST += agent/tools/skills/runner.py
nodist_libagent_a_SOURCES += agent/tools/skill_runner_text.c
CLEANFILES += agent/tools/skill_runner_text.c

agent/tools/skill_runner_text.c: $(top_srcdir)/agent/tools/skills/runner.py
	$(AM_V_GEN)$(MKDIR_P) agent/tools && \
	$(EMBED) skill_runner_text $(top_srcdir)/agent/tools/skills/runner.py >$@.tmp && mv $@.tmp $@

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/lib/test_diff tests/unit/agent/test_edit tests/unit/agent/test_tool_text \
	tests/unit/agent/test_nofollow tests/unit/agent/test_web_pages
tests_unit_lib_test_diff_SOURCES = tests/unit/lib/test_diff.c tests/unit/dice.h
tests_unit_lib_test_diff_LDADD = $(UNIT_LIBS)
tests_unit_agent_test_edit_LDADD = $(UNIT_LIBS)
tests_unit_agent_test_nofollow_LDADD = $(UNIT_LIBS)
tests_unit_agent_test_tool_text_LDADD = $(UNIT_LIBS)
tests_unit_agent_test_web_pages_LDADD = $(UNIT_LIBS)
endif
