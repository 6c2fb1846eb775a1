/* Small models misremember names, or use those of other agents. Nothing here guesses at a value. */
#ifndef AGENT_CHAT_CALLS_ALIASES_H
#define AGENT_CHAT_CALLS_ALIASES_H

#include "lib/format/json.h"

/* The tool that a model means, among those `offered` and the catalog's; borrowed, or NULL. */
const char *aliases_find_tool(const json_t *offered, const char *given);

/* Renames the arguments of one of our own tools, in place. */
void aliases_rename_arguments(const char *tool, json_t *arguments);

/* A new object from a call's JSON text, or NULL if it is not a whole one. Blank text is {}. */
json_t *aliases_parse_arguments(const char *text);

#endif
