libagent_a_SOURCES += \
	agent/contain/linux/sockets/sockets.c agent/contain/linux/sockets/sockets.h
