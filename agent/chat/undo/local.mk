libagent_a_SOURCES += \
	agent/chat/undo/changes.c agent/chat/undo/changes.h \
	agent/chat/undo/claims.c agent/chat/undo/claims.h \
	agent/chat/undo/command.c agent/chat/undo/command.h \
	agent/chat/undo/errand.c agent/chat/undo/errand.h \
	agent/chat/undo/ignore.c agent/chat/undo/ignore.h \
	agent/chat/undo/restore.c agent/chat/undo/restore.h \
	agent/chat/undo/scan.c agent/chat/undo/scan.h \
	agent/chat/undo/site.c agent/chat/undo/site.h \
	agent/chat/undo/snapshot.c agent/chat/undo/snapshot.h \
	agent/chat/undo/undo.c agent/chat/undo/undo.h \
	agent/chat/undo/vault.c agent/chat/undo/vault.h
