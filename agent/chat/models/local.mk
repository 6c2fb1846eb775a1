libagent_a_SOURCES += \
	agent/chat/models/commands.c agent/chat/models/commands.h \
	agent/chat/models/model.c \
	agent/chat/models/models.c agent/chat/models/models.h
