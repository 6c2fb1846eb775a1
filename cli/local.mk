signalbox_SOURCES += \
	cli/client.c cli/client.h \
	cli/client_call.c cli/client_call.h \
	cli/command.c cli/command.h \
	cli/commands.h \
	cli/complete.c cli/complete.h \
	cli/config_file.c cli/config_file.h \
	cli/main.c \
	cli/options.c cli/options.h \
	cli/probe.c cli/probe.h \
	cli/stdio_lines.c cli/stdio_lines.h \
	cli/chat/batch.c cli/chat/batch.h \
	cli/chat/calls.c cli/chat/calls.h \
	cli/chat/command.c \
	cli/chat/editor.c cli/chat/editor.h \
	cli/chat/interactive.c cli/chat/interactive.h \
	cli/chat/session.c cli/chat/session.h \
	cli/chat/status.c cli/chat/status.h \
	cli/chat/text.c cli/chat/text.h \
	cli/chat/view.c cli/chat/view.h \
	cli/cmd/agent.c \
	cli/cmd/approvals.c \
	cli/cmd/attach.c \
	cli/cmd/audit.c \
	cli/cmd/call.c \
	cli/cmd/grants.c \
	cli/cmd/hub.c cli/cmd/hub.h \
	cli/cmd/models.c \
	cli/cmd/open.c \
	cli/cmd/policy.c \
	cli/cmd/policy_replay.c cli/cmd/policy_replay.h \
	cli/cmd/run.c \
	cli/cmd/status.c \
	cli/cmd/stop.c \
	cli/cmd/token.c \
	cli/doctor/doctor.c cli/doctor/doctor.h \
	cli/doctor/hub.c \
	cli/doctor/machine.c \
	cli/mcp/bridge.c cli/mcp/bridge.h \
	cli/mcp/command.c \
	cli/mcp/subscriptions.c cli/mcp/subscriptions.h \
	cli/setup/clients.c cli/setup/clients.h \
	cli/setup/command.c \
	cli/setup/file.c cli/setup/file.h \
	cli/setup/hint.c cli/setup/hint.h \
	cli/setup/toml.c cli/setup/toml.h \
	cli/setup/toml_edit.c cli/setup/toml_edit.h \
	cli/ui/approval_prompt.c cli/ui/approval_prompt.h \
	cli/ui/call.c cli/ui/call.h \
	cli/ui/escape_filter.c cli/ui/escape_filter.h \
	cli/ui/print.c cli/ui/print.h \
	cli/up/banner.c cli/up/banner.h \
	cli/up/daemon.c cli/up/daemon.h \
	cli/up/detach.c cli/up/detach.h \
	cli/up/monitor.c cli/up/monitor.h \
	cli/up/relaunch.c cli/up/relaunch.h \
	cli/up/up.c cli/up/up.h
