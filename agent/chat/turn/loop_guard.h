/* Noticing that a model goes round in circles: the same call, or the same few, again and again. */
#ifndef AGENT_CHAT_TURN_LOOP_GUARD_H
#define AGENT_CHAT_TURN_LOOP_GUARD_H

#include "lib/format/json.h"
#include "lib/secret.h"

#define REPEATS_WARN_AT 3
#define REPEATS_STOP_AT 5
#define REPEATS_LONGEST_CYCLE 3

/* Start from { 0 }. */
struct repeats {
	struct digest recent[REPEATS_STOP_AT * REPEATS_LONGEST_CYCLE]; /* the latest first */
	size_t count;
};

/* Notes a call, and returns how many times in a row the cycle that it ends has now been made. */
size_t repeats_note(struct repeats *repeats, const char *tool, const json_t *arguments);

/* Equal for equal calls, whatever the order of their arguments. */
struct digest repeats_digest(const char *tool, const json_t *arguments);

#endif
