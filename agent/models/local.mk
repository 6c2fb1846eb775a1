libagent_a_SOURCES += \
	agent/models/actions.c agent/models/actions.h \
	agent/models/completion.c agent/models/completion.h \
	agent/models/list_format.c agent/models/list_format.h \
	agent/models/loader.c agent/models/loader.h \
	agent/models/model.c agent/models/model.h \
	agent/models/model_error.c agent/models/model_error.h \
	agent/models/model_probe.c agent/models/model_probe.h \
	agent/models/model_servers.c agent/models/model_servers.h \
	agent/models/models.c agent/models/models.h \
	agent/models/stream.c agent/models/stream.h
