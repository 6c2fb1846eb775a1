hook_client_sources = \
	cli/hook/clients/claude.c \
	cli/hook/clients/client.h \
	cli/hook/clients/codex.c \
	cli/hook/clients/commands.c \
	cli/hook/clients/copilot.c \
	cli/hook/clients/cursor.c \
	cli/hook/clients/event.c cli/hook/clients/event.h \
	cli/hook/clients/files.c \
	cli/hook/clients/gemini.c \
	cli/hook/clients/map.c cli/hook/clients/map.h \
	cli/hook/clients/opencode.c \
	cli/hook/clients/own_files.c \
	cli/hook/clients/paths.c \
	cli/hook/clients/search.c \
	cli/hook/clients/transcript.c cli/hook/clients/transcript.h \
	cli/hook/clients/vscode.c \
	cli/hook/clients/web.c

signalbox_SOURCES += \
	cli/complete.c cli/complete.h \
	cli/main.c \
	cli/args/command.c cli/args/command.h \
	cli/args/commands.h \
	cli/args/config_file.c cli/args/config_file.h \
	cli/args/flags.c cli/args/flags.h \
	cli/args/options.c cli/args/options.h \
	cli/chat/batch.c cli/chat/batch.h \
	cli/chat/calls.c cli/chat/calls.h \
	cli/chat/command.c \
	cli/chat/editor.c cli/chat/editor.h \
	cli/chat/interactive.c cli/chat/interactive.h \
	cli/chat/session.c cli/chat/session.h \
	cli/chat/status.c cli/chat/status.h \
	cli/chat/text.c cli/chat/text.h \
	cli/chat/view.c cli/chat/view.h \
	cli/client/approval_answer.c cli/client/approval_answer.h \
	cli/client/approval_prompt.c cli/client/approval_prompt.h \
	cli/client/call.c cli/client/call.h \
	cli/client/client.c cli/client/client.h \
	cli/cmd/agent.c \
	cli/cmd/approvals.c \
	cli/cmd/attach.c \
	cli/cmd/audit.c \
	cli/cmd/call.c \
	cli/cmd/grants.c \
	cli/cmd/hub.c \
	cli/cmd/input.c \
	cli/cmd/models.c \
	cli/cmd/open.c \
	cli/cmd/policy.c \
	cli/cmd/run.c \
	cli/cmd/status.c \
	cli/cmd/stop.c \
	cli/cmd/token.c \
	cli/cmd/which.c \
	cli/doctor/checks.h \
	cli/doctor/command.c \
	cli/doctor/hidden_rules.c \
	cli/doctor/hook_quirks.c \
	cli/doctor/hooks.c cli/doctor/hooks.h \
	cli/doctor/hub.c \
	cli/doctor/machine.c \
	cli/doctor/report.c cli/doctor/report.h \
	cli/doctor/sandbox_linux.c \
	cli/doctor/team_policy.c \
	$(hook_client_sources) \
	cli/hook/command.c \
	cli/hook/fail_closed.c cli/hook/fail_closed.h \
	cli/hook/gate.c cli/hook/gate.h \
	cli/hook/last_run.c cli/hook/last_run.h \
	cli/hook/notes.c cli/hook/notes.h \
	cli/hook/repeat.c cli/hook/repeat.h \
	cli/hook/serve.c cli/hook/serve.h \
	cli/mcp/command.c \
	cli/mcp/endpoint.c cli/mcp/endpoint.h \
	cli/mcp/stdio_lines.c cli/mcp/stdio_lines.h \
	cli/policy/check.c cli/policy/check.h \
	cli/policy/draft.c cli/policy/draft.h \
	cli/policy/explain.c cli/policy/explain.h \
	cli/policy/init.c cli/policy/init.h \
	cli/policy/literal.c cli/policy/literal.h \
	cli/policy/recorded.c cli/policy/recorded.h \
	cli/policy/replay.c cli/policy/replay.h \
	cli/suggest/command_kind.c cli/suggest/command_kind.h \
	cli/suggest/history.c cli/suggest/history.h \
	cli/suggest/kinds.c cli/suggest/kinds.h \
	cli/suggest/overrides.c cli/suggest/overrides.h \
	cli/suggest/suggest.c cli/suggest/suggest.h \
	cli/setup/bind.c cli/setup/bind.h \
	cli/setup/clients.c cli/setup/clients.h \
	cli/setup/command.c \
	cli/setup/edit/drafts.c cli/setup/edit/drafts.h \
	cli/setup/edit/json.c cli/setup/edit/json.h \
	cli/setup/file.c cli/setup/file.h \
	cli/setup/hooks/clients.c cli/setup/hooks/clients.h \
	cli/setup/hooks/ignored.c cli/setup/hooks/ignored.h \
	cli/setup/hooks/install.c cli/setup/hooks/install.h \
	cli/setup/hooks/line.c cli/setup/hooks/line.h \
	cli/setup/hooks/own_files.c cli/setup/hooks/own_files.h \
	cli/setup/hooks/settings.c cli/setup/hooks/settings.h \
	cli/setup/hooks/status.c cli/setup/hooks/status.h \
	cli/setup/hooks/trust.c cli/setup/hooks/trust.h \
	cli/setup/list.c cli/setup/list.h \
	cli/setup/rules/claude.c \
	cli/setup/rules/codex.c \
	cli/setup/rules/compare.c cli/setup/rules/compare.h \
	cli/setup/rules/formats.h \
	cli/setup/rules/gemini.c \
	cli/setup/rules/offer.c cli/setup/rules/offer.h \
	cli/setup/rules/opencode.c \
	cli/setup/rules/rules.c cli/setup/rules/rules.h \
	cli/setup/rules/settings.c cli/setup/rules/settings.h \
	cli/setup/rules/sources.c cli/setup/rules/sources.h \
	cli/setup/rules/wildcard.c cli/setup/rules/wildcard.h \
	cli/setup/switches.c cli/setup/switches.h \
	cli/ui/ask.c cli/ui/ask.h \
	cli/ui/escape_filter.c cli/ui/escape_filter.h \
	cli/ui/print.c cli/ui/print.h \
	cli/ui/print_call.c cli/ui/print_call.h \
	cli/up/banner.c cli/up/banner.h \
	cli/up/command.c \
	cli/up/detach.c cli/up/detach.h \
	cli/up/for_client.c cli/up/for_client.h \
	cli/up/inherit.c cli/up/inherit.h \
	cli/up/launch.c cli/up/launch.h \
	cli/up/launch_linux.c \
	cli/up/monitor.c cli/up/monitor.h \
	cli/up/running.c cli/up/running.h

include cli/exec/local.mk

nodist_signalbox_SOURCES = cli/setup/hooks/opencode_plugin.c
CLEANFILES += cli/setup/hooks/opencode_plugin.c
EXTRA_DIST += cli/setup/hooks/opencode.js

cli/setup/hooks/opencode_plugin.c: cli/setup/hooks/opencode.js
	$(AM_V_GEN)$(MKDIR_P) cli/setup/hooks && \
	    $(EMBED) hooks_opencode_plugin $(top_srcdir)/cli/setup/hooks/opencode.js >$@.new && mv $@.new $@

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/cli/test_client_rules
tests_unit_cli_test_client_rules_SOURCES = tests/unit/cli/test_client_rules.c \
	cli/policy/literal.c cli/setup/rules/claude.c cli/setup/rules/codex.c \
	cli/setup/rules/gemini.c cli/setup/rules/opencode.c cli/setup/rules/rules.c \
	cli/setup/rules/wildcard.c
tests_unit_cli_test_client_rules_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/cli/test_hook_clients
tests_unit_cli_test_hook_clients_SOURCES = tests/unit/cli/test_hook_clients.c cli/exec/line.c \
	$(hook_client_sources)
tests_unit_cli_test_hook_clients_LDADD = $(UNIT_LIBS)
check_PROGRAMS += tests/unit/cli/test_setup_edit
tests_unit_cli_test_setup_edit_SOURCES = tests/unit/cli/test_setup_edit.c cli/setup/edit/json.c
tests_unit_cli_test_setup_edit_LDADD = $(UNIT_LIBS)
endif
