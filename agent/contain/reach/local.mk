libagent_a_SOURCES += \
	agent/contain/reach/options.h \
	agent/contain/reach/reach.c agent/contain/reach/reach.h
