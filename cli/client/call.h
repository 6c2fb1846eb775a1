#ifndef CLI_CLIENT_CALL_H
#define CLI_CLIENT_CALL_H

#include "cli/client/client.h"

/* Calls a tool and waits for its new result. If it is held, the operator is asked here. */
json_t *client_call(struct client *client, const char *workspace, const char *tool,
    json_t *arguments_take, struct error *err);

#endif
