libagent_a_SOURCES += \
	agent/undo/changes.c agent/undo/changes.h \
	agent/undo/history.c agent/undo/history.h \
	agent/undo/losses.c agent/undo/losses.h \
	agent/undo/queue.c agent/undo/queue.h \
	agent/undo/request.h \
	agent/undo/restore.c agent/undo/restore.h \
	agent/undo/revert.c agent/undo/revert.h \
	agent/undo/scan.c agent/undo/scan.h \
	agent/undo/snapshot.c agent/undo/snapshot.h \
	agent/undo/step.c agent/undo/step.h \
	agent/undo/store.c agent/undo/store.h \
	agent/undo/track.c agent/undo/track.h \
	agent/undo/tree.c agent/undo/tree.h \
	agent/undo/tree_linux.c \
	agent/undo/undo.c agent/undo/undo.h
