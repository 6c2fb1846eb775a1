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
bool goal_is(struct chat *chat, const char *status);

/* Changes some of {objective, status, round, reason}, and drops any offer. */
void goal_update(struct chat *chat, json_t *changes_take);

void goal_begin(struct chat *chat, const char *objective, bool resumed);
void goal_clear(struct chat *chat);

/* Does nothing unless it is active. */
void goal_pause(struct chat *chat, const char *reason);

/* Pauses it and offers another objective. Returns the reason, which the caller frees. */
char *goal_offer(struct chat *chat, const char *objective) NEVER_NULL;

#endif
