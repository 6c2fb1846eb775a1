/* `signalbox chat` without a line editor: replies go to stdout, and all else to stderr. */
#ifndef CLI_CHAT_BATCH_H
#define CLI_CHAT_BATCH_H

#include "cli/chat/session.h"

/* Sends one message and waits for its answer. Returns the exit status. */
int chat_batch_run(struct chat_session *session, const char *text);

#endif
