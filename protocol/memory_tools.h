#ifndef PROTOCOL_MEMORY_TOOLS_H
#define PROTOCOL_MEMORY_TOOLS_H

#include "protocol/catalog.h"

extern const struct tool memory_tools[];

#endif
