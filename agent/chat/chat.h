/*
 * A chat: its stored events, the messages that wait for it, and who is following it.
 *
 * It is in memory only while something happens in it. Starting the next message, waking followers
 * and unloading are all left to the end of the loop's turn, so no function here calls back.
 */
#ifndef AGENT_CHAT_CHAT_H
#define AGENT_CHAT_CHAT_H

#include "agent/chat/message.h"
#include "agent/chat/store.h"

#define CHAT_USUAL_CONTEXT 32768 /* assumed where a server does not tell */

struct chat {
	LIST_ENTRY(chat) link;
	struct agent *agent;
	struct db *db;
	struct chat_record record;
	TAILQ_HEAD(, message) waiting;
	struct turn *turn;
	LIST_HEAD(, slash) commands;
	bool command_has_floor; /* an exclusive one is running */
	LIST_HEAD(, follower) followers;
	struct timer *tick;
	bool broken; /* an event could not be stored, so the chat must not go on */
	struct error breakage;
};

struct chats {
	struct db *db; /* NULL until the first use */
	LIST_HEAD(, chat) loaded;
};

enum outcome {
	OUTCOME_DONE,
	OUTCOME_STOPPED,
	OUTCOME_CANCELLED,
	OUTCOME_FAILED,
};

struct answer {
	enum outcome outcome;
	const char *reply;       /* may be NULL */
	const struct error *err; /* of OUTCOME_FAILED */
	json_t *data;            /* may be NULL */
	bool ends_turn;
};

struct db *chats_db(struct agent *agent, struct error *err);
struct chat *chats_find_loaded(struct agent *agent, const char *id);

struct chat *chat_create(struct agent *agent, const char *owner, struct error *err);
struct chat *chat_open(struct agent *agent, const char *id, struct error *err);

/* Drops it from memory, with whatever is under way in it. */
void chat_free(struct chat *chat);

bool chat_is_busy(const struct chat *chat);

/* Asks for the work at the end of the loop's turn. */
void chat_wake(struct chat *chat);

/* Stores the record. */
void chat_save(struct chat *chat);

/* Stores an event. chat_record_event() returns it, for the caller to release. */
void chat_emit(struct chat *chat, const char *type, json_t *fields_take);
json_t *chat_record_event(struct chat *chat, const char *type, json_t *fields_take) NEVER_NULL;
void chat_notice(struct chat *chat, const char *level, const char *format, ...) PRINTF_LIKE(3, 4);

/* The latest event of a type, for the caller to release, or NULL. */
json_t *chat_last(struct chat *chat, const char *type);

/* What the model sees, read from the store. */
struct context *chat_load_context(struct chat *chat, struct error *err);

/* Takes a message: it runs at once, or waits. */
void chat_accept(struct chat *chat, struct message *take);

/* Lets an accepted message wait; says again how it waits. */
void chat_enqueue(struct chat *chat, struct message *take);
void chat_announce_waiting(struct chat *chat, const struct message *message);

/* Answers messages, given by their ids or as one that is then freed. */
void chat_answer(struct chat *chat, json_t *ids, const struct answer *answer);
void chat_answer_message(struct chat *chat, struct message *take, const struct answer *answer);

/* Ends all that is under way or waiting. */
void chat_stop(struct chat *chat);

#endif
