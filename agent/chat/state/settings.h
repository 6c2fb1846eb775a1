/* What a chat keeps from one message to the next: its title, agent, model and effort. */
#ifndef AGENT_CHAT_STATE_SETTINGS_H
#define AGENT_CHAT_STATE_SETTINGS_H

#include "agent/chat/state/chat.h"

/* Checks whichever of them `changes` holds. null stands for the default. */
int settings_check(struct agent *agent, const json_t *changes, struct error *err);

/* Stores checked changes, and says so in an event if anything differs. */
void settings_apply(struct chat *chat, const json_t *changes);

/* The same for one of them. NULL stands for the default. */
void settings_set(struct chat *chat, const char *key, const char *value);

/* A new {title, agent, model, effort}. */
json_t *settings_describe(const struct chat *chat);

/* Lists the chat from now on, under a title made from `text` if it has none. */
void settings_list_as(struct chat *chat, const char *text);

#endif
