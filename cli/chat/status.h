/* The rows between a chat's transcript and the line that is being typed. */
#ifndef CLI_CHAT_STATUS_H
#define CLI_CHAT_STATUS_H

#include "cli/chat/session.h"
#include "cli/chat/view.h"

/* Prints the unfinished row, waiting messages, the goal and the status. Returns the row count. */
size_t chat_status_draw(const struct chat_session *session, const struct chat_view *view);

#endif
