/* A client's record of a session, which tells what its payloads leave out. */
#ifndef CLI_HOOK_CLIENTS_TRANSCRIPT_H
#define CLI_HOOK_CLIENTS_TRANSCRIPT_H

#include "lib/format/json.h"

/*
 * The `member` of the last line that has this `type`, and holds all the `mentions`, which may be
 * NULL. A new value; NULL if there is none or `path`, which may be NULL, cannot be read.
 */
json_t *transcript_find_last(
    const char *path, const char *type, const char *const *mentions, const char *member);

#endif
