#ifndef PROTOCOL_WEB_TOOLS_H
#define PROTOCOL_WEB_TOOLS_H

#include "protocol/catalog.h"

extern const struct tool web_tools[];

#endif
