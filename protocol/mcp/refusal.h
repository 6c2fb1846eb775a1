/*
 * What an HTTP error says about whether a request ran. Servers answer 400 or 404 both when they
 * turn a session or a revision away and when a tool has failed half way, in any words. Only the
 * first also meets a harmless request, so one is sent to tell them apart.
 */
#ifndef PROTOCOL_MCP_REFUSAL_H
#define PROTOCOL_MCP_REFUSAL_H

#include "protocol/mcp/http.h"

/* Whether the status alone means that the server has not acted: a redirect, or no credentials. */
bool mcp_status_means_not_run(int status);

/* The start of a reply's JSON-RPC error, or else of its body, fit to show. The caller frees it. */
char *mcp_refusal_text(const struct http_response *response) NEVER_NULL;

/*
 * Sends tools/list in the place of `refused->message`, in the same session and revision. Of the
 * callbacks, only `done` is used.
 */
struct mcp_exchange *mcp_refusal_probe(
    struct http_client *http, const struct mcp_exchange_options *refused);

#endif
