/* The HTTP client for the hub. It acts as the operator where it can read that token. */
#ifndef CLI_CLIENT_CLIENT_H
#define CLI_CLIENT_CLIENT_H

#include "cli/args/command.h"
#include "lib/http/client.h"

struct client {
	const struct invocation *invocation;
	const char *hub_url;
	struct event_base *base;
	struct http_client *http;
	struct stop_signals *signals;
	double timeout_s; /* of client_request(); set it to 0 for none */
	bool interrupted; /* by SIGINT, SIGTERM or SIGHUP; clear it to go on */
	bool as_caller;   /* set it to speak for a model, and so never as the operator */
};

struct client_stream;

/* `route` is a format for the path and query; encode outside text with url_encode(). */
#define CLIENT_ROUTE const char *method, json_t *body_take, const char *route, ...

void client_open(struct client *client, const struct invocation *invocation);
void client_close(struct client *client);

bool client_is_operator(const struct client *client);

/* The token that the user gave (borrowed), unless there is none or it is the operator's. */
const char *client_callers_token(const struct invocation *invocation);

/* Runs the loop until `*done` is set, and returns false if a signal or the time came first. */
bool client_wait(struct client *client, const bool *done);
bool client_wait_at_most(struct client *client, const bool *done, double timeout_s);

/* One request, waited for: a new JSON reply, or NULL. Not for use inside a callback of the loop. */
json_t *client_request(struct client *client, struct error *err, CLIENT_ROUTE) PRINTF_LIKE(5, 6);

/* The same without waiting (lib/http/client.h). In `done`, client_read_reply() gives the reply. */
struct http_fetch *client_start(struct client *client,
    void (*done)(struct http_response *response, void *arg), void *arg, CLIENT_ROUTE)
    PRINTF_LIKE(6, 7);
json_t *client_read_reply(
    const struct client *client, const struct http_response *response, struct error *err);

/*
 * A request for server-sent events. `event` first runs with the name "open" and no data, and must
 * not cancel the stream. `ended` runs once unless it is cancelled, with NULL for an orderly end.
 */
struct client_stream *client_follow(struct client *client,
    void (*event)(const char *name, json_t *data, void *arg),
    void (*ended)(const struct error *err, void *arg), void *arg, CLIENT_ROUTE) PRINTF_LIKE(7, 8);
void client_stream_cancel(struct client_stream *stream);

/* Prints the reply with `print`, or as JSON; or `err` if there is none. Returns the exit status. */
int client_print(const struct invocation *invocation, void (*print)(const json_t *reply),
    json_t *reply_take, const struct error *err);

/* For a command of one request: makes it, and prints as above. */
int client_show(const struct invocation *invocation, void (*print)(const json_t *reply),
    CLIENT_ROUTE) PRINTF_LIKE(5, 6);

struct client_probe {
	char *target;  /* owned: a route of the hub, or another server's URL, which gets no token */
	json_t *reply; /* the JSON of an answer with status 200, or NULL: then see `err` */
	int status;    /* 0 if no answer came */
	struct error err;

	struct client *client;
	struct http_fetch *fetch;
	bool done;
};

/*
 * GET requests made side by side under one deadline, for commands that must not hang. Give each a
 * `target` and zeros. A missed deadline is ERR_TIMEOUT.
 */
void client_probe_run(
    struct client *client, struct client_probe *probes, size_t count, double timeout_s);
void client_probe_clear(struct client_probe *probe);

#endif
