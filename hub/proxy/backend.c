#include "hub/proxy/backend.h"

#include <string.h>
#include <strings.h>

#include "hub/http/router.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "policy/policy.h"
#include "protocol/mcp/client.h"
#include "protocol/state_dir.h"

static int
read_url(struct backend *backend, const char *url, struct error *err)
{
	if (url_parse(url, &backend->address, err) == -1)
		return -1;
	char *origin = url_origin(&backend->address);
	backend->url = backend->address.is_origin ? xasprintf("%s/mcp", origin) : xstrdup(url);
	free(origin);
	return 0;
}

static int
read_path(
    struct backend *backend, const struct route *const *routes, const char *path, struct error *err)
{
	static const char allowed[] =
	    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~/";

	backend->path = xstrndup(path, strlen(path) - (text_ends_with(path, "/") ? 1 : 0));
	if (path[strspn(path, allowed)] != '\0' || strstr(path, "/.") != NULL)
		return error_set(err, ERR_BAD_REQUEST,
		    "the path may hold only letters, digits and - . _ ~ /, as in /mcp/name");
	if (backend->path[0] == '\0' || text_starts_with(path, "/api/") ||
	    router_has_path(routes, backend->path))
		return error_set(err, ERR_BAD_REQUEST,
		    "the path %s is the hub's own; choose one such as /mcp/%s", path,
		    backend->name);
	return 0;
}

static int
read_transport(struct backend *backend, const char *transport, struct error *err)
{
	static const char *const streamable[] = { "http", "streamable-http", "streamable_http",
		"streamablehttp" };

	backend->legacy_sse = strcasecmp(transport, "sse") == 0;
	for (size_t i = 0; i < COUNT_OF(streamable); i++)
		if (backend->legacy_sse || strcasecmp(transport, streamable[i]) == 0)
			return 0;
	return error_set(err, ERR_BAD_REQUEST,
	    "transport must be http or sse; a server on stdio goes under mcp_servers in signalbox.yaml");
}

static int
read_token(
    struct backend *backend, const char *token_file, const char *policy_file, struct error *err)
{
	if (token_file == NULL)
		return 0;
	const char *slash = strrchr(policy_file, '/');
	char *folder =
	    slash != NULL ? xstrndup(policy_file, (size_t)(slash - policy_file)) : xstrdup(".");

	backend->token_file = path_absolute(token_file, folder, path_home());
	backend->token = state_read_token(backend->token_file, err);
	free(folder);
	return backend->token != NULL ? 0 : -1;
}

static json_t *
judged_arguments(const struct policy *policy)
{
	json_t *rules = policy_outline(policy), *rule;
	json_t *names = json_build("{s:n}", "command");
	size_t index;

	json_array_foreach(rules, index, rule)
		json_object_update(
		    names, json_object_get(json_object_get(rule, "match"), "arguments"));
	json_decref(rules);
	return names;
}

struct backend *
backend_new(const struct route *const *routes, const struct policy *policy, const char *file,
    struct error *err)
{
	const struct policy_backend *block = policy_backend(policy);
	struct backend *backend = xmalloc(sizeof(*backend));

	*backend = (struct backend){
		.references = 1,
		.name = xstrdup(block->name),
		.file = file,
		.schemas = json_object(),
		.judged_arguments = judged_arguments(policy),
	};
	if (!caller_is_plain_name(block->name))
		error_set(err, ERR_BAD_REQUEST,
		    "a backend's name is 1 to 64 letters, digits and . _ @ -");
	else if (read_url(backend, block->url, err) == 0 &&
	    read_path(backend, routes, block->path, err) == 0 &&
	    read_transport(backend, block->transport, err) == 0 &&
	    read_token(backend, block->token_file, file, err) == 0)
		return backend;
	error_set(err, ERR_BAD_REQUEST, "%s:%d: %s", file, block->line, err->message);
	backend_release(backend);
	return NULL;
}

void
backend_release(struct backend *backend)
{
	if (--backend->references > 0)
		return;
	mcp_client_free(backend->session);
	json_decref(backend->schemas);
	json_decref(backend->judged_arguments);
	free(backend->name);
	free(backend->path);
	free(backend->url);
	free(backend->token);
	free(backend->token_file);
	free(backend->last_failure);
	free(backend);
}

/* What comes back at that address may be another server, so all that was learnt is forgotten. */
static void
on_session_closed(const struct error *why UNUSED, void *arg)
{
	struct backend *backend = arg;

	backend->lacks_handshake = backend->lacks_stateless = false;
}

struct mcp_client *
backend_session(struct backend *backend, struct hub *hub)
{
	if (backend->session == NULL)
		backend->session = mcp_client_new(hub->base,
		    &(struct mcp_client_options){
			.transport = backend->legacy_sse ? MCP_SSE : MCP_HTTP,
			.open_timeout_s = hub->options->call_timeout_s,
			.http = hub->http,
			.url = backend->url,
			.bearer = backend->token,
			.closed = on_session_closed,
			.arg = backend,
		    });
	return backend->session;
}

void
backend_note_failure(struct backend *backend, const char *cause)
{
	free(backend->last_failure);
	backend->last_failure = xstrdup_or_null(cause);
}

/* The origin alone, since the rest of a URL may hold a key. */
json_t *
backend_to_json(const struct backend *backend)
{
	char *origin = url_origin(&backend->address);
	json_t *shown = json_build("{s:s, s:s, s:o, s:o}", "name", backend->name, "path",
	    backend->path, "url", json_text(origin), "failure", json_text(backend->last_failure));

	free(origin);
	return shown;
}
