signalbox_SOURCES += \
	cli/agent.c \
	cli/approvals.c \
	cli/attach.c \
	cli/attach_filter.c cli/attach_filter.h \
	cli/audit.c \
	cli/banner.c cli/banner.h \
	cli/call.c \
	cli/chat.c \
	cli/chat_calls.c cli/chat_calls.h \
	cli/chat_editor.c cli/chat_editor.h \
	cli/chat_live.c cli/chat_live.h \
	cli/chat_once.c cli/chat_once.h \
	cli/chat_session.c cli/chat_session.h \
	cli/chat_status.c cli/chat_status.h \
	cli/chat_text.c cli/chat_text.h \
	cli/chat_view.c cli/chat_view.h \
	cli/client.c cli/client.h \
	cli/command.c cli/command.h \
	cli/commands.h \
	cli/complete.c cli/complete.h \
	cli/config_file.c cli/config_file.h \
	cli/daemon.c cli/daemon.h \
	cli/detach.c cli/detach.h \
	cli/doctor.c cli/doctor.h \
	cli/doctor_hub.c \
	cli/doctor_machine.c \
	cli/gated_call.c cli/gated_call.h \
	cli/grants.c \
	cli/hub.c cli/hub.h \
	cli/main.c \
	cli/mcp.c \
	cli/mcp_pipe.c cli/mcp_pipe.h \
	cli/mcp_relay.c cli/mcp_relay.h \
	cli/models.c \
	cli/monitor.c cli/monitor.h \
	cli/open.c \
	cli/options.c cli/options.h \
	cli/policy.c \
	cli/policy_replay.c cli/policy_replay.h \
	cli/probe.c cli/probe.h \
	cli/prompt.c cli/prompt.h \
	cli/relaunch.c cli/relaunch.h \
	cli/run.c \
	cli/setup.c \
	cli/setup_clients.c cli/setup_clients.h \
	cli/setup_file.c cli/setup_file.h \
	cli/setup_hint.c cli/setup_hint.h \
	cli/show.c cli/show.h \
	cli/show_call.c cli/show_call.h \
	cli/status.c \
	cli/stop.c \
	cli/token.c \
	cli/tools_watch.c cli/tools_watch.h \
	cli/up.c cli/up.h \
	cli/setup/toml.c cli/setup/toml.h \
	cli/setup/toml_edit.c cli/setup/toml_edit.h
