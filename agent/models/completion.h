/*
 * One streamed request to a model server.
 *
 * No callback runs inside completion_start() or after completion_cancel(). The completion is freed
 * when `done` is entered; `progress` must not cancel it.
 */
#ifndef AGENT_MODELS_COMPLETION_H
#define AGENT_MODELS_COMPLETION_H

#include "agent/agent.h"
#include "agent/models/model.h"
#include "agent/models/stream.h"

typedef void completion_progress(const struct stream *stream, void *arg);

/* The stream holds whatever came, also after a failure. */
typedef void completion_done(const struct stream *stream, const struct error *err, void *arg);

/* Adds the streaming options and the model, which is borrowed. `progress` may be NULL. */
struct completion *completion_start(struct agent *agent, const struct model *model,
    json_t *request_take, completion_progress *progress, completion_done *done, void *arg);

/* What has come so far. */
const struct stream *completion_stream(const struct completion *completion);

/* Harmless on NULL. */
void completion_cancel(struct completion *completion);

/* A request with no tools and no history, such as the judge's. */
json_t *completion_question(const char *instructions, const char *question, size_t max_tokens);

#endif
