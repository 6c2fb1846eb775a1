libagent_a_SOURCES += \
	agent/sandbox/backend.h \
	agent/sandbox/caches.c agent/sandbox/caches.h \
	agent/sandbox/diagnose.c agent/sandbox/diagnose.h \
	agent/sandbox/git.c agent/sandbox/git.h \
	agent/sandbox/path_set.c agent/sandbox/path_set.h \
	agent/sandbox/plan.c agent/sandbox/plan.h \
	agent/sandbox/refusals.c agent/sandbox/refusals.h \
	agent/sandbox/sandbox.c agent/sandbox/sandbox.h \
	agent/sandbox/linux/backend.c \
	agent/sandbox/linux/landlock.c agent/sandbox/linux/landlock.h \
	agent/sandbox/linux/landlock_calls.c agent/sandbox/linux/landlock_calls.h \
	agent/sandbox/linux/mounts.c agent/sandbox/linux/mounts.h \
	agent/sandbox/linux/pty_broker.c agent/sandbox/linux/pty_broker.h \
	agent/sandbox/linux/seccomp_code.c agent/sandbox/linux/seccomp_code.h

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/agent/test_landlock
tests_unit_agent_test_landlock_LDADD = $(UNIT_LIBS)
endif
