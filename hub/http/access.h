/* From an HTTP request to the caller behind it. */
#ifndef HUB_HTTP_ACCESS_H
#define HUB_HTTP_ACCESS_H

#include "hub/auth/caller.h"
#include "lib/http/server.h"

/* Refuses a request that a web page could have sent to the main listener. */
int access_check_origin(
    const struct hub *hub, const struct http_request *request, struct error *err);

/* `workspace` and `tool` are those of a tool call, which a ticket may open; otherwise NULL. */
int access_identify(struct hub *hub, struct http_request *request, bool on_main_listener,
    const char *workspace, const char *tool, struct caller *who, struct error *err);

int access_check_role(const struct caller *who, enum role needed, struct error *err);

/* Admits the caller to a backend's path, which binds it to that backend's rules. */
int access_enter_backend(struct caller *who, const char *backend, struct error *err);

#endif
