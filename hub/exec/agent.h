/* The usual executor: one request to the workspace's agent, or to another program in its place. */
#ifndef HUB_EXEC_AGENT_H
#define HUB_EXEC_AGENT_H

#include "hub/exec/exec.h"

extern const struct executor agent_executor;

/* The workspace that the call was judged for, unless its name now stands for another folder. */
const struct workspace *agent_workspace(const struct execution *execution, struct error *err);

/* Marks a message as that of a contained call by that caller. */
void agent_mark_contained(
    json_t *message, const struct workspace *workspace, const struct caller *who);

/* For the executors that build on it. All set `execution->request`. */
int agent_inspect(struct execution *execution, struct error *err);
int agent_inspect_with(struct execution *execution, bool wants_preview,
    const struct call_listener *listener, struct error *err);
int agent_check_facts(
    struct execution *execution, const struct call_listener *listener, struct error *err);
int agent_run_with(struct execution *execution, json_t *arguments,
    const struct call_listener *listener, struct error *err);

#endif
