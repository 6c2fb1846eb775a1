/* Limits of the file tools that both hub and agent need. */
#ifndef PROTOCOL_TOOLS_FILES_H
#define PROTOCOL_TOOLS_FILES_H

#include "protocol/tools/tool.h"

#define FILE_MAX_BYTES MIB(10)

/*
 * agent_search is answered in two steps, since only the hub knows which files the caller may read.
 * The agent returns {success, matches, last?}: matches in path order, at most one more than
 * SEARCH_MAX_MATCHES from each file, and `last` if it stopped early, after that file. The hub drops
 * what the caller may not see, and if too few are left it calls again with `after` set to `last`.
 */
#define SEARCH_MAX_MATCHES 100

#endif
