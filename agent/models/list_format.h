/* Reads the three formats of servers' model lists into the one of docs/chat-api.md. */
#ifndef AGENT_MODELS_LIST_FORMAT_H
#define AGENT_MODELS_LIST_FORMAT_H

#include "lib/format/json.h"

/* In the order in which they are tried. */
enum list_format {
	LIST_LM_STUDIO,     /* LM Studio 0.4 and later, which also loads and unloads */
	LIST_LM_STUDIO_OLD, /* LM Studio 0.3, where only `lms` does */
	LIST_OPENAI,
};

/* The address of the list in that format, which the caller frees. */
char *list_format_url(enum list_format format, const char *base_url);

/*
 * A new array of the chat models in a reply, or NULL if it is not in that format. Only the shape
 * tells, as LM Studio answers 200 on any path.
 */
json_t *list_format_read(enum list_format format, const json_t *body);

/* In such an array: the model with that id or instance, which may follow a provider and a slash. */
const json_t *list_format_find(const json_t *models, const char *wanted);

#endif
