/* What a person can choose from: the slash commands, and those of them that list the choices. */
#ifndef AGENT_CHAT_SLASH_MENU_H
#define AGENT_CHAT_SLASH_MENU_H

#include "agent/chat/state/message.h"

/* A new {agents, commands, problems}. */
json_t *menu_describe(struct agent *agent);

/*
 * If the message is a slash command, sets its `builtin` or `command`, and its `arguments`. A
 * defined command that names an agent gets that as `profile`, or its name as `subagent`.
 */
int menu_resolve(struct agent *agent, struct message *message, struct error *err);

#endif
