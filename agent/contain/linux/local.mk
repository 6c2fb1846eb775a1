libagent_a_SOURCES += \
	agent/contain/linux/filter.c agent/contain/linux/filter.h \
	agent/contain/linux/other_processes.c agent/contain/linux/other_processes.h \
	agent/contain/linux/process_calls.c agent/contain/linux/process_calls.h \
	agent/contain/linux/supervisor.c \
	agent/contain/linux/threads.c agent/contain/linux/threads.h \
	agent/contain/linux/watched_calls.c agent/contain/linux/watched_calls.h
