libagent_a_SOURCES += \
	agent/contain/backend.h \
	agent/contain/contain.c agent/contain/contain.h \
	agent/contain/probe.c agent/contain/probe.h \
	agent/contain/scratch.c agent/contain/scratch.h \
	agent/contain/write_watch.c agent/contain/write_watch.h

include agent/contain/guards/local.mk
include agent/contain/linux/local.mk
include agent/contain/linux/reads/local.mk
include agent/contain/linux/sockets/local.mk
include agent/contain/linux/trap/local.mk
include agent/contain/linux/writes/local.mk
include agent/contain/network/local.mk
include agent/contain/reach/local.mk
