/*
 * A chat: its stored events, the messages that wait for it, and who is following it.
 *
 * Nothing here calls back: what follows from a change is done later, by agent/chat/chats.c.
 */
#ifndef AGENT_CHAT_STATE_CHAT_H
#define AGENT_CHAT_STATE_CHAT_H

#include "agent/chat/state/chat_store.h"
#include "agent/chat/state/message.h"

#define CHAT_DEFAULT_CONTEXT 32768 /* assumed where a server does not tell */

struct chat {
	LIST_ENTRY(chat) link;
	struct agent *agent;
	struct db *db;
	struct chat_record record;
	TAILQ_HEAD(, message) waiting;
	struct turn *turn; /* under way, or NULL */
	LIST_HEAD(, slash) commands;
	bool in_exclusive_command; /* one of `commands` is exclusive */
	LIST_HEAD(, follower) followers;
	struct timer *tick;
	bool store_failed; /* something could not be stored, so the chat must not go on */
	json_t *unstored;  /* the events since then, which are served from memory */
	struct error store_error;
};

/* How a message was answered. */
enum turn_outcome {
	TURN_DONE,
	TURN_STOPPED,
	TURN_CANCELLED,
	TURN_FAILED,
};

struct answer {
	enum turn_outcome outcome;
	const char *reply;       /* may be NULL */
	const struct error *err; /* of TURN_FAILED */
	json_t *data;            /* may be NULL */
	bool ends_turn;
	bool withdrawn; /* it was cancelled by name, so nobody wants its text back */
};

bool chat_is_busy(const struct chat *chat);

/* Has waiting messages started, and followers served, once the current callback has returned. */
void chat_wake(struct chat *chat);

/* Stores the record. */
void chat_save(struct chat *chat);

/* Stores what could not be stored before. Fails with `store_error`. */
int chat_flush(struct chat *chat, struct error *err);

/* Stores an event. chat_record_event() returns it, for the caller to release. */
void chat_emit(struct chat *chat, const char *type, json_t *fields_take);
json_t *chat_record_event(struct chat *chat, const char *type, json_t *fields_take) NEVER_NULL;

/* Stores a notice for the person. */
void chat_warn(struct chat *chat, const char *format, ...) PRINTF_LIKE(2, 3);

/* The latest event of a type, for the caller to release, or NULL. */
json_t *chat_last(struct chat *chat, const char *type);

/* As chat_store_page(), and then the events that are not stored. */
json_t *chat_page(struct chat *chat, int64_t after, const char *type, struct error *err);

/* Lets an accepted message wait; says again how it waits. */
void chat_enqueue(struct chat *chat, struct message *take);
void chat_announce_waiting(struct chat *chat, const struct message *message);

/* Answers messages, given by their ids or as one that is then freed. */
void chat_answer(struct chat *chat, json_t *ids, const struct answer *answer);
void chat_answer_message(struct chat *chat, struct message *take, const struct answer *answer);

/* Answers a message that waits. */
void chat_answer_waiting(struct chat *chat, struct message *message, const struct answer *answer);

#endif
