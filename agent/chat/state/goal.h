/*
 * A chat's goal, whose state is its latest `goal` event. It is active only during a turn.
 *
 * none → active ⇄ paused; active → met; from any of them, /goal clear leads back to none.
 */
#ifndef AGENT_CHAT_STATE_GOAL_H
#define AGENT_CHAT_STATE_GOAL_H

#include "agent/chat/state/chat.h"

#define GOAL_MAX_ROUNDS 25
#define GOAL_MAX_IDLE_ROUNDS 3

/* A new copy of the state as of now, or NULL if there is no goal. */
json_t *goal_read(struct chat *chat);
bool goal_has_status(const json_t *goal, const char *status);
bool goal_is_active(struct chat *chat);
char *goal_objective(struct chat *chat) NEVER_NULL;

/* It may have been met or cleared while the message that resumes it waited. */
int goal_ensure_resumable(struct chat *chat, struct error *err);

void goal_begin(struct chat *chat, const char *objective, bool resumed);
void goal_next_round(struct chat *chat, const char *feedback);
void goal_meet(struct chat *chat, const char *feedback);
void goal_set_objective(struct chat *chat, const char *objective);
void goal_clear(struct chat *chat);

/* Does nothing unless it is active. */
void goal_pause(struct chat *chat, const char *reason);

/* Pauses it and offers another objective. Returns the reason, which the caller frees. */
char *goal_offer(struct chat *chat, const char *objective) NEVER_NULL;

/* Why an unmet goal must not have another round, as a new string, or NULL. */
char *goal_reason_to_pause(struct chat *chat, int idle_rounds, const char *feedback);

#endif
