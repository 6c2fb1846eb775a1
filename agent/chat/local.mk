libagent_a_SOURCES += \
	agent/chat/failure.c agent/chat/failure.h \
	agent/chat/slash.h

include agent/chat/models/local.mk
include agent/chat/undo/local.mk
