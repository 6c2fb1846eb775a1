/* A hook's requests to the hub (protocol/hooks.h). They take as long as the hub shows life. */
#ifndef CLI_HOOK_GATE_H
#define CLI_HOOK_GATE_H

#include "cli/args/command.h"
#include "cli/hook/clients/event.h"

enum gate_answer {
	GATE_ALLOWED,
	GATE_DENIED,
	GATE_FAILED, /* nothing was decided, and the person has something to mend */
};

/*
 * Has the event's calls judged; at the start of a session there are none. It starts the hub and
 * the project's agent if need be. With `wraps`, `*ticket` may be set to a new string.
 */
enum gate_answer gate_judge(const struct invocation *invocation, const struct hook_event *event,
    bool wraps, char **ticket, struct error *err);

/* HOOKS_AFTER: its new answer, or NULL. It starts nothing. */
json_t *gate_report(const struct invocation *invocation, const struct hook_event *event);

#endif
