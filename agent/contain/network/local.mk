libagent_a_SOURCES += \
	agent/contain/network/gate.h \
	agent/contain/network/network.c agent/contain/network/network.h
