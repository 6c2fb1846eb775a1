/* One server's entry in a configuration file, in whichever client's spelling. */
#ifndef AGENT_SERVERS_DEFINITION_H
#define AGENT_SERVERS_DEFINITION_H

#include "lib/format/json.h"

#define DEFINITION_MAX_BYTES KIB(16)

/*
 * A new object with all that decides what runs, and ${VAR} as written:
 * {type: "stdio", command, args?, env?, cwd?} or {type: "http" | "sse", url, headers?}.
 */
json_t *definition_parse(const json_t *entry, bool is_shared, struct error *err);

/*
 * Refuses a key of an entry that is not read. If the entry `is_shared` with other programs, which
 * have keys of their own, only one that looks misspelt.
 */
int definition_check_key(const char *key, bool is_shared, struct error *err);

bool definition_is_enabled(const json_t *entry);
bool definition_is_local(const json_t *definition);

/* How long the server may take to answer for the first time; 0 for the default. */
double definition_startup_timeout_s(const json_t *entry);

/* Whether it leads back to signalbox, as what `signalbox setup` writes for other clients does. */
bool definition_is_signalbox(const json_t *definition, const char *hub_url);

#endif
