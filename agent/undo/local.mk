libagent_a_SOURCES += \
	agent/undo/changes.c agent/undo/changes.h \
	agent/undo/gitignore.c agent/undo/gitignore.h \
	agent/undo/restore.c agent/undo/restore.h \
	agent/undo/scan.c agent/undo/scan.h \
	agent/undo/snapshot.c agent/undo/snapshot.h \
	agent/undo/store.c agent/undo/store.h \
	agent/undo/tree.c agent/undo/tree.h \
	agent/undo/undo.c agent/undo/undo.h \
	agent/undo/worker.c agent/undo/worker.h
