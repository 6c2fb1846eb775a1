/* A defined command's text, taken apart. What the person typed is filled in, never expanded. */
#ifndef AGENT_CHAT_DEFS_TEMPLATE_H
#define AGENT_CHAT_DEFS_TEMPLATE_H

#include "lib/format/json.h"

/*
 * Appends pieces: {text}, {shell} for !`command`, and, after all others, {mention} for each @path.
 * $ARGUMENTS and $1 to $9 are filled in, the highest taking the rest; in a command they are quoted.
 */
void template_expand(const char *template, const char *arguments, json_t *pieces);

#endif
