# The console is bundled into one C file. That lies beside its sources, so that every build folder
# shares it, and an archive that carries it builds without Node.js.
CONSOLE_INPUTS = \
	web/build.js \
	web/chat/attachments.tsx \
	web/chat/bars.css \
	web/chat/bars.tsx \
	web/chat/behaviour_menu.tsx \
	web/chat/chat.css \
	web/chat/click.ts \
	web/chat/composer.css \
	web/chat/composer.tsx \
	web/chat/context_menu.tsx \
	web/chat/controls.tsx \
	web/chat/conversation.ts \
	web/chat/draft.ts \
	web/chat/follow.ts \
	web/chat/highlight.ts \
	web/chat/history.tsx \
	web/chat/host.ts \
	web/chat/index.tsx \
	web/chat/log.css \
	web/chat/log.tsx \
	web/chat/markdown.tsx \
	web/chat/menu.tsx \
	web/chat/model_menu.tsx \
	web/chat/tool_card.tsx \
	web/chat/transcript.ts \
	web/chat/types.ts \
	web/console/app.tsx \
	web/console/attention.ts \
	web/console/audit.tsx \
	web/console/calls.tsx \
	web/console/chat_view.tsx \
	web/console/console.css \
	web/console/explainer.tsx \
	web/console/frame.css \
	web/console/grants.tsx \
	web/console/live.ts \
	web/console/main.tsx \
	web/console/narrow.css \
	web/console/overview.tsx \
	web/console/policy.tsx \
	web/console/route.ts \
	web/console/rules.tsx \
	web/console/screen.ts \
	web/console/session.ts \
	web/console/terminals.tsx \
	web/console/types.ts \
	web/console/views.css \
	web/console/workspaces.tsx \
	web/index.html \
	web/package-lock.json \
	web/package.json \
	web/tsconfig.json \
	web/ui/always.tsx \
	web/ui/answer_draft.ts \
	web/ui/answers.ts \
	web/ui/approval.tsx \
	web/ui/base.css \
	web/ui/css.d.ts \
	web/ui/format.ts \
	web/ui/held.ts \
	web/ui/hooks.ts \
	web/ui/icon.tsx \
	web/ui/reason.tsx \
	web/ui/stable.ts \
	web/ui/text.tsx \
	web/ui/theme.css \
	web/ui/transport.ts

libhub_a_SOURCES += web/bundle.c
EXTRA_DIST += $(CONSOLE_INPUTS) web/.npmrc
MAINTAINERCLEANFILES = $(srcdir)/web/bundle.c

$(srcdir)/web/bundle.c: $(CONSOLE_INPUTS)
	$(AM_V_GEN)cd $(srcdir)/web && \
	    { cmp -s package-lock.json node_modules/.installed || \
	    { npm ci --no-audit --no-fund --loglevel=error && cp package-lock.json node_modules/.installed; }; } && \
	    node build.js
