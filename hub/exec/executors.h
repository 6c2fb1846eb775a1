/* The executors that are not the agent's, and the choice among them all. */
#ifndef HUB_EXEC_EXECUTORS_H
#define HUB_EXEC_EXECUTORS_H

#include "hub/exec/exec.h"

extern const struct executor chat_executor, client_executor, connection_executor, search_executor,
    server_call_executor, server_list_executor, workspace_list_executor;

/* For a call that is not proxied. */
const struct executor *executor_for(const struct call_input *input);

#endif
