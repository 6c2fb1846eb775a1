/*
 * Loads chats, runs their messages in order, and unloads those in which nothing happens.
 *
 * Starting the next message, waking followers and unloading are left to the end of the event loop's
 * iteration, so a chat outlasts the callback that opened it.
 */
#ifndef AGENT_CHAT_CHATS_H
#define AGENT_CHAT_CHATS_H

#include "agent/chat/state/chat.h"

struct chats {
	struct db *db; /* NULL until the first use */
	LIST_HEAD(, chat) loaded;
};

struct db *chats_db(struct agent *agent, struct error *err);
struct chat *chats_find_loaded(struct agent *agent, const char *id);

/* With an `id` that is in use, it opens that chat. NULL stands for a random one. */
struct chat *chats_create(
    struct agent *agent, const char *id, const char *owner, struct error *err);

/* A turn that the agent did not finish before it stopped is ended as failed. */
struct chat *chats_open(struct agent *agent, const char *id, struct error *err);

/* Drops it from memory, with whatever is under way in it. */
void chats_unload(struct chat *chat);

/* Takes a message: it runs at once, or waits. Fails, and frees it, if it cannot be stored. */
int chats_accept(struct chat *chat, struct message *take, struct error *err);

/* Ends all that is under way or waiting. */
void chats_stop(struct chat *chat);

#endif
