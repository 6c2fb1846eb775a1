/*
 * Replacing a conversation by the model's summary of it.
 *
 * `done` never runs inside compaction_start() or after compaction_cancel(), and the compaction is
 * freed when it is entered. After a failure the conversation is as it was.
 */
#ifndef AGENT_CHAT_PROMPT_COMPACTION_H
#define AGENT_CHAT_PROMPT_COMPACTION_H

#include "agent/chat/prompt/conversation.h"
#include "agent/models/model.h"

struct compaction;

/* The bytes that a summary would stand for. A message that has had no answer is kept as it is. */
size_t compaction_savings(const struct conversation *conv);

/* `focus` is what the person wants kept, or "". It and `model` are borrowed until the end. */
struct compaction *compaction_start(struct conversation *conv, const struct model *model,
    bool automatic, const char *focus,
    void (*done)(const char *summary, const struct error *err, void *arg), void *arg);

/* Harmless on NULL. */
void compaction_cancel(struct compaction *compaction);

#endif
