/*
 * Some clients also load another's settings, so one use of a tool fires several of our hooks, each
 * with its own CLIENT on its command line. The first has the use judged, and the others repeat
 * that. A hook that meets the same calls again has met a new use, so none passes unjudged.
 */
#ifndef CLI_HOOK_REPEAT_H
#define CLI_HOOK_REPEAT_H

#include "cli/hook/clients/event.h"

struct repeat;

/*
 * Waits for any other hook that has this use in hand. NULL, which the rest take, if this client
 * fires only one hook, or no note can be kept.
 */
struct repeat *repeat_begin(
    const char *state_dir, const struct hook_client *named, const struct hook_event *event);

/* What another hook has decided (borrowed), or NULL. */
const json_t *repeat_outcome(const struct repeat *repeat);

/* Leaves `outcome` for those that follow, and frees `repeat`. */
void repeat_end(struct repeat *repeat, json_t *outcome);

#endif
