/*
 * What the model sees of a chat: a view of its events. Messages are only ever appended, until a
 * compaction. Every chat template takes the result: roles alternate, and each call has an answer.
 * An image that is stored apart is the part {type, seq, position}; see images.h.
 */
#ifndef AGENT_CHAT_PROMPT_CONTEXT_H
#define AGENT_CHAT_PROMPT_CONTEXT_H

#include "lib/buf.h"
#include "lib/format/json.h"

struct context {
	json_t *messages;                       /* without the system prompt */
	json_t *open_calls;                     /* the ids of the calls that have no result yet */
	json_t *summary;                        /* what the last compaction left, or NULL */
	json_t *request;                        /* the person's latest words, or NULL */
	struct buf asides;                      /* they go along with the next message */
	struct buf sent_asides;                 /* those in the message that has had no answer */
	size_t images_refused;                  /* in this many first messages */
	size_t failed_turns;                    /* since the model last spoke */
	size_t bytes;                           /* of the messages */
	size_t measured_bytes, measured_tokens; /* at the server's last count */
	size_t prompt_tokens;                   /* of the last request, as the server counted */
	json_int_t since;                       /* the seq of the last compaction or /clear */
	bool has_thinking;
	bool in_turn; /* a message was read, and its turn has not ended */
};

struct context *context_new(void) NEVER_NULL;
void context_free(struct context *context);

/* Takes any event; those that the model does not see are ignored. */
void context_add(struct context *context, const json_t *event);

/* The size of the next request, whose system prompt and tools take `fixed_bytes`. */
size_t context_tokens(const struct context *context, size_t fixed_bytes);

/* The content of the last message, if it is the user's and so has had no answer. */
json_t *context_unanswered(const struct context *context);

bool context_has_call(const struct context *context, const char *id);
bool context_mentions(const struct context *context, const char *text);

/* Appends the first `count` messages as plain text of about `max` bytes at most. */
void context_transcribe(const struct context *context, size_t count, size_t max, struct buf *out);

/* What a message's content counts for, in bytes. */
size_t context_content_bytes(const json_t *content);

#endif
