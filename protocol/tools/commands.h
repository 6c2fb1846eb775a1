#ifndef PROTOCOL_TOOLS_COMMANDS_H
#define PROTOCOL_TOOLS_COMMANDS_H

#include "protocol/tools/catalog.h"

extern const struct tool command_tools[];

#endif
