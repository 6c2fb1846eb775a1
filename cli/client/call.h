#ifndef CLI_CLIENT_CALL_H
#define CLI_CLIENT_CALL_H

#include "cli/client/approval_prompt.h"

/* Calls a tool and waits for its new result. If it is held, the operator is asked here. */
json_t *client_call(struct client *client, const char *workspace, const char *tool,
    json_t *arguments_take, struct error *err);

/* The same with a prompt of the caller's, on which a connection's question outlasts one call. */
json_t *client_call_asking(struct client *client, struct approval_prompt *prompt,
    const char *workspace, const char *tool, json_t *arguments_take, struct error *err);

#endif
