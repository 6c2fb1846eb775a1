#ifndef PROTOCOL_TERMINAL_TOOLS_H
#define PROTOCOL_TERMINAL_TOOLS_H

#include "protocol/catalog.h"

extern const struct tool terminal_tools[];

#endif
