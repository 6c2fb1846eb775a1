libagent_a_SOURCES += \
	agent/exec/client_variables.c agent/exec/client_variables.h \
	agent/exec/connection.c agent/exec/connection.h \
	agent/exec/exec.c agent/exec/exec.h \
	agent/exec/output.c agent/exec/output.h \
	agent/exec/script.c agent/exec/script.h
