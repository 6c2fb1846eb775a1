/* The three ways in which servers list their models, read into the one shape of docs/chat-api.md.
 */
#ifndef AGENT_MODELS_LIST_FORMATS_H
#define AGENT_MODELS_LIST_FORMATS_H

#include "lib/format/json.h"

/* In the order in which they are tried. */
enum dialect {
	DIALECT_STUDIO,     /* LM Studio 0.4 and later, which also loads and unloads */
	DIALECT_STUDIO_OLD, /* LM Studio 0.3, where only `lms` does */
	DIALECT_OPENAI,
};

/* The address of a dialect's list, which the caller frees. */
char *dialect_url(enum dialect dialect, const char *base_url);

/*
 * A new array of the chat models in a reply, or NULL if it is not of that dialect. Only the shape
 * tells, as LM Studio answers 200 on any path.
 */
json_t *dialect_read(enum dialect dialect, const json_t *body);

/* In such an array: the model with that id or instance, which may follow a provider and a slash. */
const json_t *dialect_find(const json_t *models, const char *wanted);

#endif
