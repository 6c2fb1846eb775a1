/* Settings and variables that turn a client's hooks off, or keep them from the hub. */
#ifndef CLI_SETUP_SWITCHES_H
#define CLI_SETUP_SWITCHES_H

#include "cli/setup/clients.h"
#include "lib/format/json.h"

/*
 * A new array of {detail, fix, is_certain}: the person's, an administrator's, and those of the
 * projects in the keys of `folders`, which may be NULL.
 */
json_t *switches_find(const struct setup_client *client, json_t *folders) NEVER_NULL;

#endif
