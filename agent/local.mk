libagent_a_SOURCES = \
	agent/agent.c agent/agent.h \
	agent/editor.c agent/editor.h \
	agent/environment.c agent/environment.h \
	agent/facts.c agent/facts.h \
	agent/hold.c agent/hold.h \
	agent/job.c agent/job.h \
	agent/link.c agent/link.h \
	agent/parts.c agent/parts.h
nodist_libagent_a_SOURCES =

EXTRA_DIST += agent/vscode/.npmrc agent/vscode/media agent/vscode/pack.mjs \
	agent/vscode/package-lock.json agent/vscode/package.json agent/vscode/src \
	agent/vscode/tsconfig.json agent/vscode/webview

include agent/chat/local.mk
include agent/sandbox/local.mk
include agent/servers/local.mk
include agent/terminal/local.mk
include agent/tools/local.mk
