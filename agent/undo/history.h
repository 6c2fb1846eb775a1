/* The requests that keep a workspace's records in order, and within their limits. */
#ifndef AGENT_UNDO_HISTORY_H
#define AGENT_UNDO_HISTORY_H

#include "agent/undo/request.h"

json_t *history_prepare(struct work *work, struct error *err);
json_t *history_end_record(struct work *work, struct error *err);
json_t *history_forget(struct work *work, struct error *err);

#endif
