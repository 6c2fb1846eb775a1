libagent_a_SOURCES += \
	agent/contain/guards/audit.c agent/contain/guards/audit.h \
	agent/contain/guards/checkout.c agent/contain/guards/checkout.h \
	agent/contain/guards/entries.c agent/contain/guards/entries.h \
	agent/contain/guards/git_process.c agent/contain/guards/git_process.h \
	agent/contain/guards/guards.c agent/contain/guards/guards.h \
	agent/contain/guards/history.c agent/contain/guards/history.h \
	agent/contain/guards/ignored.c agent/contain/guards/ignored.h \
	agent/contain/guards/locks.c agent/contain/guards/locks.h \
	agent/contain/guards/pointers.c agent/contain/guards/pointers.h \
	agent/contain/guards/roles.c agent/contain/guards/roles.h \
	agent/contain/guards/rules.c agent/contain/guards/rules.h \
	agent/contain/guards/scan.c agent/contain/guards/scan.h \
	agent/contain/guards/settings.c agent/contain/guards/settings.h \
	agent/contain/guards/survey.c agent/contain/guards/survey.h \
	agent/contain/guards/watch.c agent/contain/guards/watch.h

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/agent/test_git_config
tests_unit_agent_test_git_config_LDADD = $(UNIT_LIBS)
endif
