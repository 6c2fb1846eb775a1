/* Limits that count characters, where a parameter's own `max` counts bytes. */
#ifndef PROTOCOL_TOOLS_CHARACTERS_H
#define PROTOCOL_TOOLS_CHARACTERS_H

#include "lib/format/json.h"

/* Refuses the named string argument if it has more than `max` characters. */
int characters_check(const json_t *arguments, const char *name, size_t max, struct error *err);

#endif
