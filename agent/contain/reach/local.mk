libagent_a_SOURCES += \
	agent/contain/reach/fill.c agent/contain/reach/fill.h \
	agent/contain/reach/home.c \
	agent/contain/reach/marks.c agent/contain/reach/marks.h \
	agent/contain/reach/mirror.c agent/contain/reach/mirror.h \
	agent/contain/reach/options.h \
	agent/contain/reach/own_caches.c agent/contain/reach/own_caches.h \
	agent/contain/reach/places.c agent/contain/reach/places.h \
	agent/contain/reach/pnpm.c agent/contain/reach/pnpm.h \
	agent/contain/reach/reach.c agent/contain/reach/reach.h \
	agent/contain/reach/search_paths.c \
	agent/contain/reach/settings.c agent/contain/reach/settings.h \
	agent/contain/reach/survey.c agent/contain/reach/survey.h \
	agent/contain/reach/tables.c agent/contain/reach/tables.h \
	agent/contain/reach/worktrees.c agent/contain/reach/worktrees.h

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/agent/test_settings_filter
tests_unit_agent_test_settings_filter_LDADD = $(UNIT_LIBS)
endif
