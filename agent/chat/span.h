/* Trimming and shortening text for a model that has little room. */
#ifndef AGENT_CHAT_SPAN_H
#define AGENT_CHAT_SPAN_H

#include <stdbool.h>

#include "lib/buf.h"
#include "lib/format/json.h"

const char *span_skip_blanks(const char *text);
size_t span_without_end_blanks(const char *text, size_t length);
bool span_is_blank(const char *text);

/* New strings: without the blanks around it; its first line, cut to `max` bytes with "…". */
char *span_trimmed(const char *text) NEVER_NULL;
char *span_headline(const char *text, size_t max) NEVER_NULL;

/* Appends about `max` bytes at most: the head and the tail, and how much is left out between. */
void span_clip(struct buf *out, const char *text, size_t length, size_t max);

/* A member that is text, or "". */
const char *span_of(const json_t *object, const char *key) NEVER_NULL;

/* The buffer's contents as a JSON string; the buffer is freed. */
json_t *span_take(struct buf *buf) NEVER_NULL;

#endif
