#ifndef PROTOCOL_TOOLS_TERMINALS_H
#define PROTOCOL_TOOLS_TERMINALS_H

#include "protocol/tools/catalog.h"

extern const struct tool terminal_tools[];

#endif
