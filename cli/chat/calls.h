/* A chat's tool calls, their results and its todo list, as people see them. */
#ifndef CLI_CHAT_CALLS_H
#define CLI_CHAT_CALLS_H

#include "lib/format/json.h"

void chat_show_call(FILE *to, const json_t *call);

/* `call` is the event that began it, or NULL. */
void chat_show_result(FILE *to, const json_t *call, const json_t *result, bool diff_was_shown);

void chat_show_todos(FILE *to, const json_t *todos);
size_t chat_count_completed(const json_t *todos);

#endif
