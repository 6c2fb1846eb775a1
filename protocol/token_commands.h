/*
 * The processes that run on behalf of a token. They are the hub's own user's, and would pass for a
 * local caller, with every workspace open to them. So agents list their keepers (lib/os/process.h)
 * in the state folder, and the hub looks there before it admits a connection without a token.
 */
#ifndef PROTOCOL_TOKEN_COMMANDS_H
#define PROTOCOL_TOKEN_COMMANDS_H

#include <stdbool.h>
#include <sys/types.h>

#include "lib/error.h"

/* Lists the keeper for as long as it lives, if `caller` is a token's (protocol/caller_id.h). */
int token_commands_add(const char *state_dir, const char *caller, pid_t keeper, struct error *err);

/* Whether a process below a listed keeper has the socket open. True if that cannot be told. */
bool token_commands_hold(const char *state_dir, ino_t socket);

#endif
