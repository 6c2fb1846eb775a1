libagent_a_SOURCES += \
	agent/tools/capture.c agent/tools/capture.h \
	agent/tools/child.c agent/tools/child.h \
	agent/tools/command.c agent/tools/command.h \
	agent/tools/common.c agent/tools/common.h \
	agent/tools/edit.c agent/tools/edit.h \
	agent/tools/encoding.c agent/tools/encoding.h \
	agent/tools/files.c agent/tools/files.h \
	agent/tools/fold.c agent/tools/fold.h \
	agent/tools/glob.c agent/tools/glob.h \
	agent/tools/html.c agent/tools/html.h \
	agent/tools/indent.c agent/tools/indent.h \
	agent/tools/memory.c agent/tools/memory.h \
	agent/tools/memory_import.c agent/tools/memory_import.h \
	agent/tools/memory_store.c agent/tools/memory_store.h \
	agent/tools/nearest.c agent/tools/nearest.h \
	agent/tools/offload.c agent/tools/offload.h \
	agent/tools/oneshot.c agent/tools/oneshot.h \
	agent/tools/page.c agent/tools/page.h \
	agent/tools/real_file.c agent/tools/real_file.h \
	agent/tools/search.c agent/tools/search.h \
	agent/tools/skill_description.c agent/tools/skill_description.h \
	agent/tools/skill_index.c agent/tools/skill_index.h \
	agent/tools/skills.c agent/tools/skills.h \
	agent/tools/tools.c agent/tools/tools.h \
	agent/tools/web_pages.c agent/tools/web_pages.h \
	agent/tools/web_search.c agent/tools/web_search.h

EXTRA_DIST += agent/tools/skill_runner.py
nodist_libagent_a_SOURCES += agent/tools/skill_runner_text.c
CLEANFILES += agent/tools/skill_runner_text.c

agent/tools/skill_runner_text.c: $(top_srcdir)/agent/tools/skill_runner.py
	$(AM_V_GEN)$(MKDIR_P) agent/tools && \
	$(EMBED) skill_runner_text $(top_srcdir)/agent/tools/skill_runner.py >$@.tmp && mv $@.tmp $@

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_diff tests/unit/test_edit tests/unit/test_tool_text \
	tests/unit/test_real_file tests/unit/test_web_pages
tests_unit_test_diff_SOURCES = tests/unit/test_diff.c tests/unit/dice.h
tests_unit_test_diff_LDADD = $(UNIT_LIBS)
tests_unit_test_edit_LDADD = $(UNIT_LIBS)
tests_unit_test_real_file_LDADD = $(UNIT_LIBS)
tests_unit_test_tool_text_LDADD = $(UNIT_LIBS)
tests_unit_test_web_pages_LDADD = $(UNIT_LIBS)
endif
