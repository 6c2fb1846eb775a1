/* Questions to the operator. The first answer wins, and none in time is a denial. */
#ifndef HUB_GATE_APPROVALS_H
#define HUB_GATE_APPROVALS_H

#include "hub/grants/grants.h"

#define DENIAL_REASON_MAX_BYTES 2000

enum answer {
	ANSWER_ONCE,
	ANSWER_ALWAYS,
	ANSWER_DENY,
	ANSWER_EXPIRED,
};

/* Borrowed for the length of a call. */
struct given_answer {
	enum answer answer;
	const char *by;           /* NULL if it expired */
	const char *reason;       /* with ANSWER_DENY: what the caller is told, or NULL */
	struct grant_terms terms; /* with ANSWER_ALWAYS */
};

/* Borrowed until the approval ends. */
struct approval_question {
	const struct call_input *input;
	const struct judgement *judgement;
	size_t held_bytes;                      /* the size of the call that waits */
	bool about_secrets, only_about_secrets; /* see secret_question.h */
};

/* To be released with free(), once no call is left. */
struct approvals *approvals_new(void);
size_t approvals_count(const struct hub *hub);

/* How many more that caller may have pending. */
size_t approvals_room(const struct hub *hub, const char *caller);

/*
 * `card_take` says what is asked: {workspace, tool, arguments, …}. `answered` runs at most once,
 * never inside this call, and the approval dies as it is entered.
 * Fails with ERR_BUSY if too many are pending.
 */
struct approval *approval_ask(struct hub *hub, const struct approval_question *question,
    json_t *card_take, void (*answered)(const struct given_answer *given, void *arg), void *arg,
    struct error *err);
void approval_withdraw(struct approval *approval);

/* Whether its caller has stopped waiting, which the operator is told. Harmless on NULL. */
void approval_set_parked(struct approval *approval, bool is_parked);

/* The card with id, caller, reason, parts, always, proposal and expires_at added. Borrowed. */
json_t *approval_card(const struct approval *approval);

/* The card of the pending approval with that id, or NULL. Borrowed. */
json_t *approvals_find_card(const struct hub *hub, const char *id);

/* A new array of the pending cards, oldest first. */
json_t *approvals_list(const struct hub *hub);

/*
 * A new {status, decision, note?}. "Always" counts as "once" where nothing can be remembered.
 * After NULL the approval is as it was.
 */
json_t *approvals_answer(
    struct hub *hub, const char *id, const struct given_answer *given, struct error *err);

/* A new sentence for a model that is told to come back for the answer. */
char *approval_pending_sentence(const json_t *card) NEVER_NULL;

const char *answer_name(enum answer answer);

/* What the operator is told of an answer to a parked call. */
const char *answer_awaits_retry(enum answer answer);

#endif
