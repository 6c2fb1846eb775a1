libagent_a_SOURCES += \
	agent/contain/linux/reads/lookup.c agent/contain/linux/reads/lookup.h \
	agent/contain/linux/reads/reads.c agent/contain/linux/reads/reads.h \
	agent/contain/linux/reads/refuse.c agent/contain/linux/reads/refuse.h \
	agent/contain/linux/reads/ruleset.c agent/contain/linux/reads/ruleset.h
