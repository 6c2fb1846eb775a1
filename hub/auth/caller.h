/* Who is asking, and what they may see. */
#ifndef HUB_AUTH_CALLER_H
#define HUB_AUTH_CALLER_H

#include "hub/core/context.h"
#include "protocol/caller_id.h"
#include "protocol/chat.h"
#include "protocol/link.h"
#include "protocol/mode.h"

#define CALLER_NAME_MAX_BYTES 64
#define SCOPE_MAX_BYTES 256

/* Each includes those before it. Zero admits nobody, so a forgotten field fails closed. */
enum role {
	ROLE_NOBODY,
	ROLE_PUBLIC, /* for what shows nothing of the user's: anyone, on the main listener */
	ROLE_CALLER,
	ROLE_AGENT,
	ROLE_OPERATOR,
};

/* A plain value, to be copied. */
struct caller {
	char name[CALLER_NAME_MAX_BYTES + 1];  /* a token's name, CALLER_LOCAL or CALLER_OPERATOR */
	char serial[CALLER_SERIAL_LENGTH + 1]; /* empty, or what no other token of that name has */
	enum role role;
	bool has_token;
	bool on_main_listener;
	char workspaces[SCOPE_MAX_BYTES + 1]; /* a glob; empty: all of them */
	/* If not empty, only that backend's path is open to it. */
	char backend[CALLER_NAME_MAX_BYTES + 1];
	/* The backend whose path it came by, and whose rules apply. */
	char via[CALLER_NAME_MAX_BYTES + 1];
	enum call_mode mode;
	bool read_only;                /* only tools that change nothing */
	char tag[CHAT_TAG_LENGTH + 1]; /* of a chat's call, or empty */
	/* If not empty, the conversation that the call belongs to: a chat's id, or a client's. */
	char session[CALLER_NAME_MAX_BYTES + 1];
	/* If not empty, the client whose hook made the call. It names itself, so this is no proof.
	 */
	char client[CALLER_NAME_MAX_BYTES + 1];
};

/* Whom an agent knows it as: see protocol/caller_id.h. */
struct caller_id {
	char text[CALLER_NAME_MAX_BYTES + sizeof(CALLER_SERIAL_MARK) + CALLER_SERIAL_LENGTH];
};
struct caller_id caller_id(const struct caller *who);

bool caller_sees_workspace(const struct caller *who, const char *name);

/* Whether its token is limited to some workspaces. */
bool caller_is_scoped(const struct caller *who);

/* Whether both are the same caller in the same mode, through the same client. */
bool caller_equal(const struct caller *a, const struct caller *b);

/* Whether that is the name of the operator or of the user's own processes, and so of no token. */
bool caller_is_the_user(const char *name);

/* Whether it can name a token or a backend. */
bool caller_is_plain_name(const char *name);

#endif
