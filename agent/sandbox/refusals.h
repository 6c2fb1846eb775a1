/* What was refused to one command, for the note in its result. Any thread may add to it. */
#ifndef AGENT_SANDBOX_REFUSALS_H
#define AGENT_SANDBOX_REFUSALS_H

#include <stdbool.h>

#include "lib/alloc.h"

/* In the order in which a note names them. */
enum refusal_kind {
	REFUSAL_DENIED,    /* a rule or the operator said no, so the way out is to ask the user */
	REFUSAL_CONTAINED, /* `contained: false` would allow it */
	REFUSAL_SANDBOXED, /* only `sandbox: false` would */
	/* As REFUSAL_CONTAINED, for what programs try in passing: named only if the command fails.
	 */
	REFUSAL_IN_PASSING,
	/* No refusal, though it looks like one: an allowed host that the proxy could not reach. */
	REFUSAL_UNREACHED,
};

struct refusals;

/* Whether programs try to write this path by the way, and do without. */
bool refusals_is_written_in_passing(const char *path);

struct refusals *refusals_new(void) NEVER_NULL;
void refusals_free(struct refusals *refusals);

/* A phrase such as "writing .git/hooks/pre-commit". Repeats count once, and only a few are kept. */
void refusals_add(struct refusals *refusals, enum refusal_kind kind, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Forgets them, and gives one sentence that names them and the way out, or NULL. Free it. */
char *refusals_take(struct refusals *refusals, bool failed);

/* The same for a command that has not failed, and it forgets nothing. */
char *refusals_peek(struct refusals *refusals);

#endif
