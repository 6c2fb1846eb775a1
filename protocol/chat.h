/*
 * What hub and agent say to each other about chats.
 *
 * The hub relays each chat route as an action (LINK_OPERATOR) whose arguments are {caller,
 * operator, chat_id?, message_id?, body}. A message also brings a ticket: a bearer token with which
 * the agent calls tools through the gate as that caller, until it gives the ticket back.
 */
#ifndef PROTOCOL_CHAT_H
#define PROTOCOL_CHAT_H

#include "protocol/tools/chat.h"

#define CHAT_IMAGE_MAX_BYTES MIB(6) /* before base64 */
#define CHAT_MAX_ATTACHMENTS 16

/* POST {workspace, secret, ticket} */
#define CHAT_TICKET_RETURN_ROUTE "/api/tickets/return"

/* With these, the holder of a ticket narrows one call. They cannot widen it. */
#define CHAT_MODE_HEADER "Signalbox-Mode"
#define CHAT_READ_ONLY_HEADER "Signalbox-Read-Only"

/* Comes back to the agent as the call's `tag`, by which its chat knows that call for its own. */
#define CHAT_TAG_HEADER "Signalbox-Tag"
#define CHAT_TAG_LENGTH 20

/* In the stream of a call with a mode, after `approval`: it is held no longer, and runs now. */
#define CHAT_RELEASED_EVENT "released"

/* With this the holder of a ticket names the session, which comes back to the agent. */
#define CHAT_SESSION_HEADER "Signalbox-Session"

#endif
