libagent_a_SOURCES += \
	agent/chat/actions.c agent/chat/actions.h \
	agent/chat/batch.c agent/chat/batch.h \
	agent/chat/chat.c agent/chat/chat.h \
	agent/chat/compact.c agent/chat/compact.h \
	agent/chat/completion.c agent/chat/completion.h \
	agent/chat/compose.c agent/chat/compose.h \
	agent/chat/context.c agent/chat/context.h \
	agent/chat/definitions.c agent/chat/definitions.h \
	agent/chat/extras.c agent/chat/extras.h \
	agent/chat/failure.c agent/chat/failure.h \
	agent/chat/follow.c agent/chat/follow.h \
	agent/chat/forgive.c agent/chat/forgive.h \
	agent/chat/gate.c agent/chat/gate.h \
	agent/chat/goal.c agent/chat/goal.h \
	agent/chat/goal_judge.c agent/chat/goal_judge.h \
	agent/chat/history.c agent/chat/history.h \
	agent/chat/invoke.c agent/chat/invoke.h \
	agent/chat/journal.c agent/chat/journal.h \
	agent/chat/markup.c agent/chat/markup.h \
	agent/chat/menu.c agent/chat/menu.h \
	agent/chat/message.c agent/chat/message.h \
	agent/chat/prompt.c agent/chat/prompt.h \
	agent/chat/recover.c agent/chat/recover.h \
	agent/chat/repeats.c agent/chat/repeats.h \
	agent/chat/reply.c agent/chat/reply.h \
	agent/chat/results.c agent/chat/results.h \
	agent/chat/roles.c agent/chat/roles.h \
	agent/chat/run.c agent/chat/run.h \
	agent/chat/scope.c agent/chat/scope.h \
	agent/chat/settings.c agent/chat/settings.h \
	agent/chat/slash.c agent/chat/slash.h \
	agent/chat/slash_context.c agent/chat/slash_context.h \
	agent/chat/slash_lists.c agent/chat/slash_lists.h \
	agent/chat/slash_table.c \
	agent/chat/span.c agent/chat/span.h \
	agent/chat/stream.c agent/chat/stream.h \
	agent/chat/subagent.c agent/chat/subagent.h \
	agent/chat/template.c agent/chat/template.h \
	agent/chat/todos.c agent/chat/todos.h \
	agent/chat/toolset.c agent/chat/toolset.h \
	agent/chat/turn.c agent/chat/turn.h \
	agent/chat/write_diff.c agent/chat/write_diff.h

include agent/chat/models/local.mk
include agent/chat/undo/local.mk

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_chat_text
tests_unit_test_chat_text_LDADD = $(UNIT_LIBS)
endif
