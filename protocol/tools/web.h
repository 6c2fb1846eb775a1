#ifndef PROTOCOL_TOOLS_WEB_H
#define PROTOCOL_TOOLS_WEB_H

#include "protocol/tools/catalog.h"

extern const struct tool web_tools[];

#endif
