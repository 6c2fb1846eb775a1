libagent_a_SOURCES += \
	agent/chat/models/actions.c agent/chat/models/actions.h \
	agent/chat/models/commands.c agent/chat/models/commands.h \
	agent/chat/models/dialect.c agent/chat/models/dialect.h \
	agent/chat/models/loader.c agent/chat/models/loader.h \
	agent/chat/models/model.c \
	agent/chat/models/models.c agent/chat/models/models.h \
	agent/chat/models/roster.c agent/chat/models/roster.h \
	agent/chat/models/survey.c agent/chat/models/survey.h
