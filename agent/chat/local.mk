libagent_a_SOURCES += \
	agent/chat/actions.c agent/chat/actions.h \
	agent/chat/chats.c agent/chat/chats.h \
	agent/chat/openai_import.c agent/chat/openai_import.h \
	agent/chat/receipts.c agent/chat/receipts.h \
	agent/chat/calls/aliases.c agent/chat/calls/aliases.h \
	agent/chat/calls/known_files.c agent/chat/calls/known_files.h \
	agent/chat/calls/named_files.c agent/chat/calls/named_files.h \
	agent/chat/calls/reply.c agent/chat/calls/reply.h \
	agent/chat/calls/server_tools.c agent/chat/calls/server_tools.h \
	agent/chat/calls/text_calls.c agent/chat/calls/text_calls.h \
	agent/chat/calls/tool_call.c agent/chat/calls/tool_call.h \
	agent/chat/calls/toolset.c agent/chat/calls/toolset.h \
	agent/chat/defs/definitions.c agent/chat/defs/definitions.h \
	agent/chat/defs/permissions.c agent/chat/defs/permissions.h \
	agent/chat/defs/profiles.c agent/chat/defs/profiles.h \
	agent/chat/defs/template.c agent/chat/defs/template.h \
	agent/chat/defs/typos.c agent/chat/defs/typos.h \
	agent/chat/prompt/compaction.c agent/chat/prompt/compaction.h \
	agent/chat/prompt/context.c agent/chat/prompt/context.h \
	agent/chat/prompt/conversation.c agent/chat/prompt/conversation.h \
	agent/chat/prompt/images.c agent/chat/prompt/images.h \
	agent/chat/prompt/system_prompt.c agent/chat/prompt/system_prompt.h \
	agent/chat/slash/context.c agent/chat/slash/context.h \
	agent/chat/slash/goal.c agent/chat/slash/goal.h \
	agent/chat/slash/menu.c agent/chat/slash/menu.h \
	agent/chat/slash/model.c agent/chat/slash/model.h \
	agent/chat/slash/slash.c agent/chat/slash/slash.h \
	agent/chat/slash/undo.c agent/chat/slash/undo.h \
	agent/chat/state/chat.c agent/chat/state/chat.h \
	agent/chat/state/chat_store.c agent/chat/state/chat_store.h \
	agent/chat/state/follow.c agent/chat/state/follow.h \
	agent/chat/state/goal.c agent/chat/state/goal.h \
	agent/chat/state/message.c agent/chat/state/message.h \
	agent/chat/state/settings.c agent/chat/state/settings.h \
	agent/chat/state/todos.c agent/chat/state/todos.h \
	agent/chat/state/undo_turns.c agent/chat/state/undo_turns.h \
	agent/chat/turn/batch.c agent/chat/turn/batch.h \
	agent/chat/turn/goal_check.c agent/chat/turn/goal_check.h \
	agent/chat/turn/step_loop.c agent/chat/turn/step_loop.h \
	agent/chat/turn/turn.c agent/chat/turn/turn.h \
	agent/chat/turn/user_message.c agent/chat/turn/user_message.h

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/agent/test_chat_text
tests_unit_agent_test_chat_text_LDADD = $(UNIT_LIBS)
endif
