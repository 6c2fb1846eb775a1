/* Who is asking, and what they may see. */
#ifndef HUB_AUTH_ACCESS_H
#define HUB_AUTH_ACCESS_H

#include "hub/hub.h"
#include "lib/http/server.h"
#include "lib/http/url.h"
#include "protocol/link.h"

#define CALLER_NAME_MAX_BYTES 64
#define SCOPE_MAX_BYTES 256

/* What a route demands. Zero admits nobody, so a forgotten field fails closed. */
enum role {
	ROLE_NOBODY,
	ROLE_PUBLIC, /* shows nothing of the user's, so it needs no identity on the main listener */
	ROLE_CALLER,
	ROLE_AGENT,
	ROLE_OPERATOR,
};

enum call_mode {
	MODE_AUTO,   /* the policy as it stands */
	MODE_MANUAL, /* allow becomes confirm */
	MODE_BYPASS, /* confirm becomes allow */
};

/* A plain value, to be copied. */
struct identity {
	char name[CALLER_NAME_MAX_BYTES + 1]; /* a token's name, CALLER_LOCAL or CALLER_OPERATOR */
	enum role role;                       /* each includes those before it */
	bool has_token;
	bool on_main_listener;
	char workspaces[SCOPE_MAX_BYTES + 1]; /* a glob; empty: all of them */
	char
	    backend[CALLER_NAME_MAX_BYTES + 1]; /* if not empty, only that backend's path is open */
	char via[CALLER_NAME_MAX_BYTES +
	    1]; /* the backend whose path it came by, and whose rules apply */
	enum call_mode mode;
	bool read_only; /* only tools that change nothing */
};

/* Refuses a request that a web page could have sent to the main listener. */
int access_check_origin(
    const struct hub *hub, const struct http_request *request, struct error *err);

int access_identify(struct hub *hub, struct http_request *request, bool on_main_listener,
    struct identity *who, struct error *err);

int access_check_role(const struct identity *who, enum role needed, struct error *err);
bool access_sees_workspace(const struct identity *who, const char *name);

/* Admits the caller to a backend's path, which binds it to that backend's rules. */
int access_enter_backend(struct identity *who, const char *backend, struct error *err);

/* Whether it can name a token or a backend. */
bool access_is_plain_name(const char *name);

bool access_is_own_address(const struct hub *hub, const struct url *url);

#endif
