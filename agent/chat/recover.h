/* Mending a chat whose agent stopped, or crashed, in the middle of a turn. */
#ifndef AGENT_CHAT_RECOVER_H
#define AGENT_CHAT_RECOVER_H

#include "agent/chat/chat.h"

/* Keeps the half-written answer, closes the open call, pauses the goal and fails the messages. */
void recover_chat(struct chat *chat);

#endif
