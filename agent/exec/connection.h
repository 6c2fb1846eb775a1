/* The agent's end of a channel (protocol/channel.h). It never waits for `signalbox exec`. */
#ifndef AGENT_EXEC_CONNECTION_H
#define AGENT_EXEC_CONNECTION_H

#include "agent/agent.h"
#include "protocol/channel.h"

struct exec_connection;

/* What exec says first. */
struct exec_request {
	struct channel_setup setup;
	struct buf folder, variables;
	int input; /* its stdin; -1 if that is a terminal, or once someone has taken it */
};

/* They run on the loop, never inside a function below, and may free the connection. */
struct exec_callbacks {
	void (*requested)(void *arg, struct exec_request *request);
	void (*message)(void *arg, const struct channel_message *message); /* any after that */
	void (*flushed)(void *arg); /* what had to wait has been sent */
	void (*lost)(void *arg);    /* from now on, what is sent is dropped */
};

struct exec_connection *exec_connection_open(const struct agent *agent, const char *name,
    const struct exec_callbacks *callbacks, void *arg, struct error *err);
void exec_connection_free(struct exec_connection *connection);

/* A long body goes as several messages. Callers bound what waits, by the second function. */
void exec_connection_send(
    struct exec_connection *connection, int kind, const void *body, size_t length);
bool exec_connection_is_behind(const struct exec_connection *connection);

#endif
