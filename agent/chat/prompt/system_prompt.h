/* The system prompt, and the instructions that a workspace keeps in AGENTS.md files. */
#ifndef AGENT_CHAT_PROMPT_SYSTEM_PROMPT_H
#define AGENT_CHAT_PROMPT_SYSTEM_PROMPT_H

#include "agent/chat/prompt/conversation.h"

/*
 * A new JSON string. A chat keeps its prompt until its profile changes or it is compacted, since a
 * server must read everything again from the first byte that differs.
 */
json_t *system_prompt_get(struct conversation *conv, const json_t *profile) NEVER_NULL;

/* Appends the instructions of the folders that hold `path`, unless the model has seen them. */
void system_prompt_add_folder_instructions(
    struct conversation *conv, const char *path, struct buf *out);

#endif
