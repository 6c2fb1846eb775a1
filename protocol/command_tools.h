#ifndef PROTOCOL_COMMAND_TOOLS_H
#define PROTOCOL_COMMAND_TOOLS_H

#include "protocol/catalog.h"

extern const struct tool command_tools[];

#endif
