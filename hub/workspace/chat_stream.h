/*
 * Sending a message to a workspace's chat, and following its events, for every edge of the hub.
 *
 * No callback runs inside a start function or after chat_stream_cancel(). The stream dies when
 * `ended` is entered; the other callbacks must not cancel it. Cancelling never stops the turn.
 */
#ifndef HUB_WORKSPACE_CHAT_STREAM_H
#define HUB_WORKSPACE_CHAT_STREAM_H

#include "hub/workspace/registry.h"

/* How often an edge shows its own client that a silent stream is alive. */
#define CHAT_KEEP_ALIVE_S 15

struct chat_listener {
	/* Optional. The agent has taken the message ({chat_id, message_id, cursor}), or found the
	 * chat (NULL). Returning false ends the stream without `ended`. */
	bool (*began)(json_t *receipt, void *arg);
	/* Optional: without it, the events are not even fetched. */
	void (*event)(json_t *event, void *arg);
	/* `answer` is {chat_id, reply, outcome, data?}, or an error with any `chat_id`. */
	void (*ended)(json_t *answer, const struct error *err, void *arg);
};

/* A live workspace that `who` may see and that can chat. */
const struct workspace *chat_reach(
    struct hub *hub, const struct caller *who, const char *name, struct error *err);
bool chat_is_served_by(const struct workspace *workspace);

/* What LINK_OPERATOR takes: an action, and its arguments with who is asking added. */
json_t *chat_action(const struct caller *who, const char *action, json_t *arguments_take);

/* Sends {chat_id?, body, …} in the mode of `who`, and follows the chat until it is answered. */
struct chat_stream *chat_stream_message(struct hub *hub, const struct caller *who, const char *name,
    json_t *arguments_take, const struct chat_listener *listener, void *arg, struct error *err);

/* Follows a chat from `after` until something fails. */
struct chat_stream *chat_stream_events(struct hub *hub, const struct caller *who,
    const char *workspace, const char *chat_id, json_int_t after,
    const struct chat_listener *listener, void *arg, struct error *err);

/* Harmless on NULL. */
void chat_stream_cancel(struct chat_stream *stream);

#endif
