/* Handing a chat's events to the hub, which asks again and again from where it left off. */
#ifndef AGENT_CHAT_STATE_FOLLOW_H
#define AGENT_CHAT_STATE_FOLLOW_H

#include "agent/chat/state/chat.h"
#include "agent/job.h"

/*
 * Answers {events, cursor, more} for the query {after, wait?, type?}: with `wait`, not before there
 * is an event (of that type).
 */
void follow_start(struct chat *chat, struct job *job, const json_t *query);

/* Answers the followers that have new events to get. */
void follow_deliver(struct chat *chat);

void follow_fail_all(struct chat *chat);

#endif
