/* From what a model streamed to the `assistant` event: its words, and the calls that it means. */
#ifndef AGENT_CHAT_CALLS_REPLY_H
#define AGENT_CHAT_CALLS_REPLY_H

#include "agent/chat/prompt/conversation.h"
#include "agent/models/stream.h"

/*
 * New fields {text, thinking, thinking_key?, calls}. A call is {id, name, arguments, problem?}: its
 * id is unique and its `arguments` are the text of a JSON object, as servers refuse a history with
 * anything else. One with a `problem` must not run. Without `with_calls` the list is empty.
 */
json_t *reply_read(
    const struct conversation *conv, const struct stream *stream, bool with_calls) NEVER_NULL;

/* A new call of that form, marked `by_user`, for a command that runs in a subagent. */
json_t *reply_make_task(const char *subagent, const char *prompt) NEVER_NULL;

#endif
