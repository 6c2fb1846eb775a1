/* Which of a conversation's images a request carries. */
#ifndef AGENT_CHAT_PROMPT_IMAGES_H
#define AGENT_CHAT_PROMPT_IMAGES_H

#include "agent/chat/prompt/conversation.h"

#define IMAGES_MAX_BYTES MIB(16) /* as base64; those of any one message fit */

struct image_count {
	size_t sent, left_out;
};

/*
 * Appends the conversation's messages to a request's, with the newest images that fit in
 * `max_bytes`. A note stands for each older one.
 */
struct image_count images_put_messages(
    const struct conversation *conv, size_t max_bytes, json_t *messages);

#endif
