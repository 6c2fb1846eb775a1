libagent_a_SOURCES += \
	agent/spawn/capture.c agent/spawn/capture.h \
	agent/spawn/environment.c agent/spawn/environment.h \
	agent/spawn/login_shell.c agent/spawn/login_shell.h \
	agent/spawn/oneshot.c agent/spawn/oneshot.h \
	agent/spawn/spawn.c agent/spawn/spawn.h
