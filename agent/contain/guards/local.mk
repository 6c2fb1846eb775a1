libagent_a_SOURCES += \
	agent/contain/guards/guards.c agent/contain/guards/guards.h
