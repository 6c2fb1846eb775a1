libagent_a_SOURCES += \
	agent/mask/masks.c agent/mask/masks.h
