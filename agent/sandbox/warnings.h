/* The sentences by which the sandbox says where it falls short, as a JSON array. */
#ifndef AGENT_SANDBOX_WARNINGS_H
#define AGENT_SANDBOX_WARNINGS_H

#include "lib/format/json.h"

void warnings_add(json_t *warnings, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
