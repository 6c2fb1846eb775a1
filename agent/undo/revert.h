/* The requests that take a record's changes back and bring them back, with undo.h's report. */
#ifndef AGENT_UNDO_REVERT_H
#define AGENT_UNDO_REVERT_H

#include "agent/undo/request.h"

json_t *revert_undo(struct work *work, struct error *err);
json_t *revert_redo(struct work *work, struct error *err);

#endif
