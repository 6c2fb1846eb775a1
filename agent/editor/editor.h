/*
 * What an editor's window needs of its agent: agent/editor/keepalive.h, and two operator's actions.
 *
 *   editor_watch  {since, wait} → {version, pid, terminals: [{id, name}]}; it waits while the
 *                 version is `since`, so that a window also learns at once if the agent dies
 *   editor_change {tool, arguments} → {path, before, after}, the texts that a write would compare
 */
#ifndef AGENT_EDITOR_EDITOR_H
#define AGENT_EDITOR_EDITOR_H

#include "agent/part.h"

extern const struct agent_part editor_part;

#endif
