/*
 * One of a workspace's servers, under one definition: an edit makes a new one.
 *
 * IDLE → STARTING → CONNECTED, and from either to FAILED, from where it may be started again.
 * DISABLED and INVALID are final.
 */
#ifndef AGENT_SERVERS_SERVER_H
#define AGENT_SERVERS_SERVER_H

#include <sys/queue.h>

#include "agent/agent.h"
#include "agent/servers/watchdog.h"

#define SERVER_MAX_TOOLS 1000

enum server_state {
	SERVER_DISABLED,
	SERVER_INVALID,
	SERVER_IDLE,
	SERVER_STARTING,
	SERVER_CONNECTED,
	SERVER_FAILED,
};

/* For reading. */
struct server {
	TAILQ_ENTRY(server) link;
	struct agent *agent;
	char *name;
	json_t *config;     /* see sources_merge() */
	json_t *definition; /* NULL if the entry cannot be read */
	enum server_state state;
	char *reason; /* why it is invalid or has failed, or why it was not started */
	struct mcp_client *client;
	struct mcp_request *listing;
	bool list_again;      /* its tools have changed since the last listing began */
	struct timer *relist; /* runs while such a listing is put off */
	double relist_gap_s;
	struct watchdog *watchdog; /* with `client` */
	int failures;              /* in a row, with no call answered between them */
	bool is_guarded;           /* as in launch.h */
	bool was_connected;        /* since it was last started */
	double started_s, busy_since_s, listed_s, failed_s;
	json_t *tools;       /* by their own names */
	json_t *left_out;    /* from a name to the reason */
	json_t *last_listed; /* the tools as it last gave them, kept when it fails */
	bool has_new_tools;  /* they differ from those before; for the owner to reset */
	void (*changed)(void *arg);
	void *arg;
};

/* `changed` fires, never inside a function of this file, when its state or its tools change. */
struct server *server_new(
    struct agent *agent, const char *name, json_t *config, void (*changed)(void *arg), void *arg);

/* Ends its processes. Cancel the requests on its client first. */
void server_free(struct server *server);

/* The arguments of the server_start call that would start it. */
json_t *server_start_arguments(const struct server *server);

/* The same for the operator to read, given their "files", which the caller frees. */
char *server_preview(const struct server *server, const json_t *files) NEVER_NULL;

/* Only for what has passed the gate. Harmless if it is starting or connected. */
void server_start(struct server *server, bool is_guarded);
bool server_can_start(const struct server *server);

/* How long a server that keeps failing is still left alone; 0 if it is not. */
double server_start_delay_s(const struct server *server);

/* It has answered a call. So it works, and that may be why its tools change. */
void server_note_answer(struct server *server);

/* Notes why the gate has not let it start. */
void server_note_refusal(struct server *server, const char *reason);

/* Asks a connected server for its tools again. It is busy while it starts or lists. */
void server_refresh(struct server *server);
bool server_is_busy(const struct server *server);

/* Turns a cause into a sentence that names the server, and hides the values of its variables. */
void server_wrap_error(const struct server *server, struct error *err);

/* {name, state, origin, source, transport?, target?, tools?, reason?} */
json_t *server_describe(const struct server *server);

#endif
