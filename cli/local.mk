signalbox_SOURCES += cli/main.c
