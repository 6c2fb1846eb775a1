libagent_a_SOURCES += \
	agent/contain/linux/trap/ids.c \
	agent/contain/linux/trap/trap.c agent/contain/linux/trap/trap.h
