libagent_a_SOURCES = \
	agent/agent.h \
	agent/fact_check.c agent/fact_check.h \
	agent/job.c agent/job.h \
	agent/part.h \
	agent/root.c agent/root.h \
	agent/team_policy.c agent/team_policy.h \
	agent/unsaved.h \
	agent/unsaved_linux.c \
	agent/editor/editor.c agent/editor/editor.h \
	agent/editor/keepalive.c agent/editor/keepalive.h \
	agent/main/main.c agent/main/main.h
nodist_libagent_a_SOURCES =

EXTRA_DIST += agent/vscode/.npmrc agent/vscode/media agent/vscode/pack.mjs \
	agent/vscode/package-lock.json agent/vscode/package.json agent/vscode/src \
	agent/vscode/tsconfig.json agent/vscode/webview

include agent/chat/local.mk
include agent/contain/local.mk
include agent/exec/local.mk
include agent/link/local.mk
include agent/mask/local.mk
include agent/models/local.mk
include agent/sandbox/local.mk
include agent/servers/local.mk
include agent/spawn/local.mk
include agent/terminal/local.mk
include agent/tools/local.mk
include agent/undo/local.mk
