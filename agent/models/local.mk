libagent_a_SOURCES += \
	agent/models/actions.c agent/models/actions.h \
	agent/models/completion.c agent/models/completion.h \
	agent/models/errors.c agent/models/errors.h \
	agent/models/list_formats.c agent/models/list_formats.h \
	agent/models/loader.c agent/models/loader.h \
	agent/models/model.c \
	agent/models/models.c agent/models/models.h \
	agent/models/probe.c agent/models/probe.h \
	agent/models/servers.c agent/models/servers.h \
	agent/models/stream.c agent/models/stream.h
