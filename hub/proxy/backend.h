/* An MCP server that the hub serves at a path of its own, under the rules of a policy file. */
#ifndef HUB_PROXY_BACKEND_H
#define HUB_PROXY_BACKEND_H

#include "hub/core/context.h"
#include "policy/policy.h"

/* Counted references, so that what is under way outlives a reload. */
struct backend {
	int references;
	char *name, *path;
	const char *file; /* the policy file that defines it */
	char *url;        /* of its MCP endpoint */
	char *token;      /* or NULL */
	char *token_file;
	struct url address;
	bool legacy_sse;                       /* as configured, or as found */
	bool lacks_handshake, lacks_stateless; /* learnt from its refusals */
	char *last_failure;                    /* NULL once it has answered again */
	struct mcp_client *session;            /* for clients of the other family; made on demand */
	json_t *schemas;          /* of the tools that the session has listed, by name */
	json_t *judged_arguments; /* as keys, the names that its rules look at */
};

/* From the policy's `backend` block, beside the hub's `routes`. Errors read "FILE:LINE: cause". */
struct backend *backend_new(const struct route *const *routes, const struct policy *policy,
    const char *file, struct error *err);
void backend_release(struct backend *backend);

struct mcp_client *backend_session(struct backend *backend, struct hub *hub);

/* For `status`. NULL says that it works. */
void backend_note_failure(struct backend *backend, const char *cause);
json_t *backend_to_json(const struct backend *backend);

#endif
