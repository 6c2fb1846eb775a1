/* The client's side of one chat: sending messages, and following its events. */
#ifndef CLI_CHAT_SESSION_H
#define CLI_CHAT_SESSION_H

#include "cli/client/client.h"

struct chat_session {
	struct client client;
	const char *workspace;
	char *route;       /* /api/workspaces/NAME */
	char *id;          /* NULL until the first message */
	json_t *fields;    /* what goes with the next message; only `mode` stays for later ones */
	char *request_id;  /* changes once a message has arrived, so that a second try runs once */
	json_int_t cursor; /* the last event seen; -1 skips all before the next message */
	struct client_stream *stream;
	struct event *interrupt;
	bool ctrl_c; /* `client.interrupted` is set too; see chat_session_take_ctrl_c() */

	/* Both run on the loop. `lost` says that the events have stopped. */
	void (*event)(json_t *event, void *arg);
	void (*lost)(const struct error *err, void *arg);
	void *arg;
};

void chat_session_open(struct chat_session *session, const struct invocation *invocation);
void chat_session_close(struct chat_session *session);

/* Whether the interruption was Ctrl-C, which is then forgotten. */
bool chat_session_take_ctrl_c(struct chat_session *session);

/* Reads a text file or an image, to go with the next message. */
int chat_session_attach(struct chat_session *session, const char *path, struct error *err);

/* Follows the chat from `cursor`, unless it does already; and stops. */
void chat_session_follow(struct chat_session *session);
void chat_session_unfollow(struct chat_session *session);

/*
 * The rest wait for the hub, and are not for a callback of the loop. Sending returns the message's
 * id, which the caller frees, and follows the chat.
 */
char *chat_session_send(
    struct chat_session *session, const char *text, bool queue, struct error *err);

/* A request to a route below the chat, such as "/stop". */
int chat_session_act(struct chat_session *session, const char *method, const char *below,
    json_t *body_take, struct error *err);

#endif
