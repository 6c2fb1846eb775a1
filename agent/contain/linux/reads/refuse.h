/* What a command is told, and the model, when it opens something that is closed to it. */
#ifndef AGENT_CONTAIN_LINUX_READS_REFUSE_H
#define AGENT_CONTAIN_LINUX_READS_REFUSE_H

#include "agent/contain/linux/reads/lookup.h"

/* Whether the caller's arguments name it. Otherwise the program looks there of its own accord. */
bool refuse_was_asked_for(const struct trap *trap, const struct lookup *lookup);

/* Adds the refusal, unless the person could not read it either. `verb` is such as "reading". */
void refuse_note(
    const struct trap *trap, const struct lookup *lookup, const char *verb, bool asked_for);

/* Whether the caller runs a program of that name. */
bool refuse_caller_is(const struct trap *trap, const char *name);

#endif
