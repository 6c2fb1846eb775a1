libagent_a_SOURCES += \
	agent/contain/linux/writes/broker.c agent/contain/linux/writes/broker.h \
	agent/contain/linux/writes/caller.c agent/contain/linux/writes/caller.h \
	agent/contain/linux/writes/calls.h \
	agent/contain/linux/writes/entries.c \
	agent/contain/linux/writes/links.c agent/contain/linux/writes/links.h \
	agent/contain/linux/writes/locate.c agent/contain/linux/writes/locate.h \
	agent/contain/linux/writes/metadata.c \
	agent/contain/linux/writes/open.c \
	agent/contain/linux/writes/permit.c agent/contain/linux/writes/permit.h \
	agent/contain/linux/writes/target.c agent/contain/linux/writes/target.h \
	agent/contain/linux/writes/writes.c agent/contain/linux/writes/writes.h
