/* The system prompt, and the instructions that a workspace keeps in AGENTS.md files. */
#ifndef AGENT_CHAT_PROMPT_SYSTEM_H
#define AGENT_CHAT_PROMPT_SYSTEM_H

#include "agent/chat/turn/conversation.h"

/*
 * A new JSON string. A chat keeps its prompt until its role changes or it is compacted, since a
 * server must read everything again from the first byte that differs.
 */
json_t *prompt_for(struct scope *scope, const json_t *role) NEVER_NULL;

/* Appends the instructions of the folders that hold `path`, unless the model has seen them. */
void prompt_add_folder_instructions(struct scope *scope, const char *path, struct buf *out);

#endif
