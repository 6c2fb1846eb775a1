/* A model that is ready to be asked, and its effort levels. */
#ifndef AGENT_MODELS_MODEL_H
#define AGENT_MODELS_MODEL_H

#include <stdbool.h>

#include "lib/alloc.h"

enum effort {
	EFFORT_UNSET, /* whatever the model's own setting is */
	EFFORT_AUTO,
	EFFORT_OFF,
	EFFORT_ON,
	EFFORT_LOW,
	EFFORT_MEDIUM,
	EFFORT_HIGH,
};

struct model {
	char *base_url;        /* such as "http://127.0.0.1:1234/v1", with no slash at the end */
	char *key;             /* or NULL */
	char *id;              /* what a request names */
	size_t context_length; /* in tokens, as loaded; 0 if the server does not tell */
	bool lacks_vision;     /* the server says that it takes no images */
	unsigned efforts;      /* 1 << effort for each level that it takes */
	enum effort effort;    /* for a chat that has not chosen one */
};

#define MODELS_MIN_CONTEXT 256
#define MODELS_MAX_CONTEXT 100000000

void model_free(struct model *model);

/* The request's reasoning_effort, or NULL to leave it out. */
const char *model_reasoning_effort(const struct model *model, enum effort effort);

/* "auto", "off" and so on, in any letter case. EFFORT_UNSET for NULL and for anything else. */
enum effort effort_from_name(const char *name);
const char *effort_name(enum effort effort);

#endif
