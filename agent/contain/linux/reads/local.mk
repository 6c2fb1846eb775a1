libagent_a_SOURCES += \
	agent/contain/linux/reads/reads.c agent/contain/linux/reads/reads.h \
	agent/contain/linux/reads/ruleset.c agent/contain/linux/reads/ruleset.h
