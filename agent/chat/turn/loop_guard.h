/* Noticing that a model goes round in circles: the same call, or the same few, again and again. */
#ifndef AGENT_CHAT_TURN_LOOP_GUARD_H
#define AGENT_CHAT_TURN_LOOP_GUARD_H

#include "lib/format/json.h"
#include "lib/secret.h"

#define LOOP_GUARD_WARN_AT 3
#define LOOP_GUARD_STOP_AT 5
#define LOOP_GUARD_LONGEST_CYCLE 3

/* Start from { 0 }. */
struct loop_guard {
	struct digest recent[LOOP_GUARD_STOP_AT * LOOP_GUARD_LONGEST_CYCLE]; /* the latest first */
	size_t count;
};

/* Notes a call, and returns how many times in a row the cycle that it ends has now been made. */
size_t loop_guard_note(struct loop_guard *guard, const char *tool, const json_t *arguments);

/* Equal for equal calls, whatever the order of their arguments. */
struct digest loop_guard_digest(const char *tool, const json_t *arguments);

#endif
