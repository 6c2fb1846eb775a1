libagent_a_SOURCES += \
	agent/link/connection.c agent/link/connection.h \
	agent/link/dispatch.c agent/link/dispatch.h \
	agent/link/http.c agent/link/http.h \
	agent/link/hub_call.c agent/link/hub_call.h \
	agent/link/link.c agent/link/link.h
