#ifndef PROTOCOL_TOOLS_MEMORY_H
#define PROTOCOL_TOOLS_MEMORY_H

#include "protocol/tools/catalog.h"

extern const struct tool memory_tools[];

#endif
