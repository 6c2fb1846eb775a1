/* Whether a call is known only to read, whatever the policy in force makes of it. */
#ifndef POLICY_READERS_H
#define POLICY_READERS_H

#include "policy/context/question.h"

/* True if `read_only: true` would match every command in its line. Any doubt gives false. */
bool readers_cover(const struct policy_question *question);

#endif
