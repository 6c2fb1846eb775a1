/*
 * A contained command can read the workspace's own secret files, so a workspace that has one asks
 * once, on the card of its first contained command that is not a known reader. Any yes is kept.
 */
#ifndef HUB_GATE_SECRET_QUESTION_H
#define HUB_GATE_SECRET_QUESTION_H

#include "hub/gate/decision.h"

/* Makes the call ask, if that answer is missing. Bypass mode passes over it, as over `cat .env`. */
void secret_question_add(
    struct hub *hub, const struct call_input *input, struct decision *decision);

/* The card of a pending approval that asks this alone, and whose answer would serve the call. */
json_t *secret_question_find_open(const struct call *call);

/* From now on an answer settles all the calls that wait for nothing else. */
void secret_questions_start(struct hub *hub);

#endif
