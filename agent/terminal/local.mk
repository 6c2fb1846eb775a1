libagent_a_SOURCES += agent/terminal/tools.h
