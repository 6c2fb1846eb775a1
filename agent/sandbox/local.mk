libagent_a_SOURCES += agent/sandbox/sandbox.h
