libagent_a_SOURCES += agent/chat/undo/undo.h
