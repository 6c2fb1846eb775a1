/*
 * Where a workspace's servers are defined. A later source wins on a name: .mcp.json,
 * .vscode/mcp.json, what the editor has handed over, and mcp_servers in signalbox.yaml.
 * While a file is broken, the last good reading of it stays in force.
 */
#ifndef AGENT_SERVERS_SOURCES_H
#define AGENT_SERVERS_SOURCES_H

#include "agent/agent.h"

#define SOURCE_MAX_BYTES MIB(1)
#define SOURCE_MAX_SERVERS 64

struct sources;

/* `changed` fires when a file may have changed, where the system can tell. */
struct sources *sources_new(struct agent *agent, void (*changed)(void *arg), void *arg);
void sources_free(struct sources *sources);

/* Reads the files again, and returns whether anything is different. */
bool sources_reload(struct sources *sources);

/* Replaces the editor's servers: an object from a name to an entry. */
int sources_set_editor(struct sources *sources, json_t *servers, struct error *err);

/*
 * A new object from a name, made fit for a tool's, to {entry, is_shared, source, origin,
 * defaults?, inputs?}. `origin` is "repository" or "user". `is_shared` says that other programs
 * read the entry too. The last two are the file's and the person's values for its ${input:NAME}.
 */
json_t *sources_merge(const struct sources *sources);

/* Appends {name, state: "failed", reason} for each file that is broken. */
void sources_add_problems(const struct sources *sources, json_t *list);

#endif
