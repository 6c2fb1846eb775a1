/*
 * A subagent: a conversation of its own within a turn, of which only the answer comes back. It has
 * the turn's ticket, is narrowed by its parent's profiles too, and cannot start another.
 *
 * It runs a step_loop, whose batch started it, so those three modules call each other.
 *
 * `done` never runs inside subagent_start() or after subagent_cancel(), and the subagent is freed
 * when it is entered. It gets either a reply or an error.
 */
#ifndef AGENT_CHAT_TURN_SUBAGENT_H
#define AGENT_CHAT_TURN_SUBAGENT_H

#include "agent/chat/prompt/conversation.h"
#include "agent/models/model.h"

struct subagent;

/* `by_user`: a command asked for it, and so may name any profile. */
struct subagent *subagent_start(struct conversation *parent, const char *call_id,
    const json_t *arguments, bool by_user, const struct model *parent_model,
    void (*done)(const char *reply, const struct error *err, void *arg), void *arg,
    struct error *err);
void subagent_cancel(struct subagent *subagent);

#endif
