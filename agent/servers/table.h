/* A workspace's own MCP servers, kept in step with their sources. */
#ifndef AGENT_SERVERS_TABLE_H
#define AGENT_SERVERS_TABLE_H

#include "agent/servers/server.h"

struct servers {
	struct agent *agent;
	struct sources *sources;
	struct cache_sweep *sweep;
	TAILQ_HEAD(, server) all;
	/*
	 * Grows when a listing would show something new. Not when a server dies or comes back as it
	 * was, or clients that list at each change would restart a crashing one without end.
	 */
	json_int_t tools_version;
	/* Runs after any change; and before a server is freed, with that server. */
	void (*changed)(struct servers *servers);
	void (*removing)(struct servers *servers, const struct server *server);
	LIST_HEAD(, pending) pending; /* the jobs that wait, which tools.c keeps */
};

struct servers *servers_new(struct agent *agent, void (*changed)(struct servers *servers),
    void (*removing)(struct servers *servers, const struct server *server));
void servers_free(struct servers *servers);

/* Applies any edit of the files. A server whose entry is unchanged keeps running. */
void servers_reload(struct servers *servers);
int servers_configure(struct servers *servers, json_t *from_editor, struct error *err);

struct server *servers_find(const struct servers *servers, const char *name);

/* The server that "{server}__{tool}" names, or NULL; the longest name wins. Sets `own_name`. */
struct server *servers_route(
    const struct servers *servers, const char *name, const char **own_name);

/* New arrays: the tools under their full names; the servers, and the files that are broken. */
json_t *servers_tools(const struct servers *servers);
json_t *servers_describe(const struct servers *servers);

#endif
