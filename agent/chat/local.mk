libagent_a_SOURCES += \
	agent/chat/actions.c agent/chat/actions.h \
	agent/chat/chat.c agent/chat/chat.h \
	agent/chat/follow.c agent/chat/follow.h \
	agent/chat/message.c agent/chat/message.h \
	agent/chat/openai_import.c agent/chat/openai_import.h \
	agent/chat/recover.c agent/chat/recover.h \
	agent/chat/settings.c agent/chat/settings.h \
	agent/chat/store.c agent/chat/store.h \
	agent/chat/calls/aliases.c agent/chat/calls/aliases.h \
	agent/chat/calls/batch.c agent/chat/calls/batch.h \
	agent/chat/calls/call.c agent/chat/calls/call.h \
	agent/chat/calls/extras.c agent/chat/calls/extras.h \
	agent/chat/calls/render.c agent/chat/calls/render.h \
	agent/chat/calls/todos.c agent/chat/calls/todos.h \
	agent/chat/calls/toolset.c agent/chat/calls/toolset.h \
	agent/chat/calls/write_diff.c agent/chat/calls/write_diff.h \
	agent/chat/defs/load.c agent/chat/defs/load.h \
	agent/chat/defs/profiles.c agent/chat/defs/profiles.h \
	agent/chat/defs/template.c agent/chat/defs/template.h \
	agent/chat/prompt/compact.c agent/chat/prompt/compact.h \
	agent/chat/prompt/context.c agent/chat/prompt/context.h \
	agent/chat/prompt/system.c agent/chat/prompt/system.h \
	agent/chat/prompt/user_message.c agent/chat/prompt/user_message.h \
	agent/chat/slash/context.c agent/chat/slash/context.h \
	agent/chat/slash/lists.c agent/chat/slash/lists.h \
	agent/chat/slash/menu.c agent/chat/slash/menu.h \
	agent/chat/slash/model.c agent/chat/slash/model.h \
	agent/chat/slash/slash.c agent/chat/slash/slash.h \
	agent/chat/slash/table.c \
	agent/chat/slash/undo.c agent/chat/slash/undo.h \
	agent/chat/turn/conversation.c agent/chat/turn/conversation.h \
	agent/chat/turn/goal.c agent/chat/turn/goal.h \
	agent/chat/turn/goal_check.c agent/chat/turn/goal_check.h \
	agent/chat/turn/loop_guard.c agent/chat/turn/loop_guard.h \
	agent/chat/turn/reply.c agent/chat/turn/reply.h \
	agent/chat/turn/step.c agent/chat/turn/step.h \
	agent/chat/turn/subagent.c agent/chat/turn/subagent.h \
	agent/chat/turn/text_calls.c agent/chat/turn/text_calls.h \
	agent/chat/turn/touched_files.c agent/chat/turn/touched_files.h \
	agent/chat/turn/turn.c agent/chat/turn/turn.h

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_chat_text
tests_unit_test_chat_text_LDADD = $(UNIT_LIBS)
endif
