/* The tool that starts a turn of a chat, and those that a chat answers by itself. */
#ifndef PROTOCOL_TOOLS_CHAT_H
#define PROTOCOL_TOOLS_CHAT_H

#include "protocol/tools/tool.h"

#define CHAT_TOOL "workspace_chat"
#define CHAT_TODO_TOOL "todo_write"
#define CHAT_TASK_TOOL "task"

#define CHAT_MESSAGE_MAX_BYTES MIB(1) /* and an attached text */

#endif
