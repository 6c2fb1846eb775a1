/*
 * The hub's half of agent_search (protocol/tools/files.h): a caller learns nothing of a file that
 * it could not read without asking, not even that the file used up some of the reply.
 */
#ifndef HUB_EXEC_SEARCH_H
#define HUB_EXEC_SEARCH_H

#include "hub/gate/decision.h"

/* Starts zeroed. `result` is the caller's answer so far, which its owner releases. */
struct search_filter {
	json_t *result;
	int batches;
};

bool search_filter_applies(const struct gate_case *subject);

/*
 * Adds the agent's answer to `filter->result`. Returns true if that is complete. If not, the
 * subject's arguments now ask for the next batch, and it is to be sent again.
 */
bool search_filter_take(struct search_filter *filter, const struct hub *hub,
    struct gate_case *subject, const struct ruling *ruling, const json_t *answer);

#endif
