/* What a model server's failure means, in a sentence with the way out. */
#ifndef AGENT_MODELS_MODEL_ERROR_H
#define AGENT_MODELS_MODEL_ERROR_H

#include "lib/http/client.h"

/* The message in an error body, whose "error" may be an object or a string. NULL if it is none. */
const char *model_error_message(const json_t *body);

/* Whether such a message says that the request did not fit the context. */
bool model_error_is_overflow(const char *message);

/* Whether it says that an image cannot be taken, so that trying again is of no use. */
bool model_error_refuses_image(const char *message);

/* For a reply that is incomplete or not a 200. The code is ERR_MODEL_FAILED; it returns -1. */
int model_error_explain(
    const struct http_response *response, const char *base_url, struct error *err);

#endif
