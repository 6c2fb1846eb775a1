/* `signalbox chat` on a terminal: the person types while the chat goes on above. */
#ifndef CLI_CHAT_INTERACTIVE_H
#define CLI_CHAT_INTERACTIVE_H

#include "cli/chat/session.h"

/* Shows the session's chat so far, if it has one. Returns the exit status. */
int chat_interactive_run(struct chat_session *session);

#endif
