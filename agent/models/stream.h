/*
 * Reads a chat completion as local servers really send it, in pieces of any size: server-sent
 * events, errors in three framings, or one plain JSON body. It touches nothing outside itself.
 */
#ifndef AGENT_MODELS_STREAM_H
#define AGENT_MODELS_STREAM_H

#include "lib/buf.h"
#include "lib/format/json.h"
#include "lib/http/sse.h"

#define STREAM_MAX_CALLS 64
#define STREAM_MAX_BYTES MIB(4) /* of one line, and of all that the model says */

struct stream_call {
	struct buf id, name, arguments; /* each may be empty */
	json_int_t index;
};

enum think_state {
	THINK_UNDECIDED, /* the text so far may be the start of <think> */
	THINK_INSIDE,
	THINK_CLOSED, /* blanks after </think> are dropped */
	THINK_PAST,
};

/* Start from { 0 }. `text` and `thinking` only grow, and are UTF-8 without NUL. */
struct stream {
	struct buf text, thinking;
	const char *thinking_key; /* the field that thinking came in; NULL if it came in tags */
	struct stream_call calls[STREAM_MAX_CALLS];
	size_t call_count;
	bool finished;  /* a finish reason or [DONE] came */
	bool closed;    /* [DONE] came */
	bool hit_limit; /* the finish reason is "length" */
	bool damaged;   /* something is missing: an event was unreadable, or the server gave up */
	char *error;    /* the server's, or ours; nothing is read after it */
	json_int_t prompt_tokens, completion_tokens, cached_tokens;
	json_int_t context_length; /* if an error names it */

	struct buf line, loose, held;
	struct sse_cursor cursor; /* in `line` */
	bool loose_is_data;
	enum think_state think;
	size_t said_bytes, last_call;
};

void stream_feed(struct stream *stream, const char *bytes, size_t length);

/* No more will come. */
void stream_end(struct stream *stream);
void stream_clear(struct stream *stream);

#endif
