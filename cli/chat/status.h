/* The rows between a chat's transcript and the line that is being typed. */
#ifndef CLI_CHAT_STATUS_H
#define CLI_CHAT_STATUS_H

#include "cli/chat/session.h"
#include "cli/chat/view.h"

/* Prints the answer's unfinished row, what waits, the goal and how the chat stands. Counts them. */
size_t chat_status_draw(const struct chat_session *session, const struct chat_view *view);

#endif
