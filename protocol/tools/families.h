/* The catalog's parts, each in a file of its own. Every list ends with { 0 }. */
#ifndef PROTOCOL_TOOLS_FAMILIES_H
#define PROTOCOL_TOOLS_FAMILIES_H

#include "protocol/tools/tool.h"

extern const struct tool chat_tools[];
extern const struct tool chat_own_tools[];
extern const struct tool command_tools[];
extern const struct tool file_tools[];
extern const struct tool memory_tools[];
extern const struct tool network_tools[];
extern const struct tool server_tools[];
extern const struct tool terminal_tools[];
extern const struct tool web_tools[];

#endif
