/* A tool's arguments against its declaration. */
#ifndef PROTOCOL_TOOLS_ARGUMENTS_H
#define PROTOCOL_TOOLS_ARGUMENTS_H

#include "protocol/tools/catalog.h"

/*
 * Returns a new object with the declared arguments alone: checked, with defaults filled in, and
 * with a quoted number or boolean read as one, since small models send those. `given` may be NULL.
 * Its "workspace" is left out, as that routes the call and is no argument of the tool.
 */
json_t *arguments_check(const struct tool *tool, const json_t *given, struct error *err);

/* Refuses a string argument of more than `max` characters; a parameter's own `max` counts bytes. */
int arguments_check_characters(
    const json_t *arguments, const char *name, size_t max, struct error *err);

/* The JSON Schema of the arguments. */
json_t *arguments_schema(const struct tool *tool, bool with_workspace);

const struct param *arguments_find(const struct tool *tool, const char *name);
bool arguments_takes_text(const struct param *param);

#endif
