libagent_a_SOURCES += \
	agent/contain/linux/writes/writes.c agent/contain/linux/writes/writes.h
