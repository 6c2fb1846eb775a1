/* All the tools. A new one is declared in the file of its family, such as files.c. */
#ifndef PROTOCOL_TOOLS_CATALOG_H
#define PROTOCOL_TOOLS_CATALOG_H

#include "protocol/tools/tool.h"

/* Tools in the order in which they are listed; NULL past the last. */
const struct tool *catalog_at(size_t index);
const struct tool *catalog_find(const char *name);

/* The same, but also finds the tools that a chat answers by itself, which are not listed. */
const struct tool *catalog_find_for_chat(const char *name);

#endif
