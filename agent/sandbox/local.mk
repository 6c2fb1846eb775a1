libagent_a_SOURCES += \
	agent/sandbox/caches.c agent/sandbox/caches.h \
	agent/sandbox/covers.c agent/sandbox/covers.h \
	agent/sandbox/git.c agent/sandbox/git.h \
	agent/sandbox/landlock.c agent/sandbox/landlock.h \
	agent/sandbox/layout.c agent/sandbox/layout.h \
	agent/sandbox/paths.c agent/sandbox/paths.h \
	agent/sandbox/pty_broker.c agent/sandbox/pty_broker.h \
	agent/sandbox/refusal.c agent/sandbox/refusal.h \
	agent/sandbox/rules.c agent/sandbox/rules.h \
	agent/sandbox/sandbox.c agent/sandbox/sandbox.h

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_landlock
tests_unit_test_landlock_LDADD = $(UNIT_LIBS)
endif
