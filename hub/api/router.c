#include "hub/api/router.h"

#include <event2/http.h>
#include <string.h>

#include "hub/api/chat.h"
#include "hub/api/console.h"
#include "hub/api/editor.h"
#include "hub/api/explain.h"
#include "hub/api/models.h"
#include "hub/api/openai.h"
#include "hub/api/openapi.h"
#include "hub/api/rules.h"
#include "hub/api/terminals.h"
#include "hub/api/tools.h"
#include "hub/audit/query.h"
#include "hub/auth/tickets.h"
#include "hub/auth/tokens.h"
#include "hub/events.h"
#include "hub/exec/server_tool.h"
#include "hub/gate/approvals.h"
#include "hub/gate/grants.h"
#include "hub/gate/policy_set.h"
#include "hub/mcp/server.h"
#include "hub/metrics.h"
#include "hub/proxy/proxy.h"
#include "hub/workspace/register.h"
#include "lib/text.h"

static const struct route *const tables[] = {
	mcp_routes,
	tool_routes,
	registry_routes,
	terminal_routes,
	model_routes,
	editor_routes,
	server_routes,
	approval_routes,
	grant_routes,
	audit_routes,
	event_routes,
	policy_routes,
	rule_routes,
	explain_routes,
	token_routes,
	console_routes,
	metrics_routes,
	openapi_routes,
	chat_routes,
	openai_routes,
	ticket_routes,
};

struct segment {
	const char *start;
	size_t length;
};

/* One trailing slash makes no difference, since some MCP clients add it. */
static bool
path_matches(const char *pattern, const char *path, struct segment *found)
{
	size_t count = 0;

	while (*pattern != '\0') {
		if (*pattern != '{') {
			if (*pattern++ != *path++)
				return false;
			continue;
		}
		size_t length = strcspn(path, "/");
		if (length == 0 || count == ROUTE_MAX_PARAMS)
			return false;
		found[count++] = (struct segment){ path, length };
		path += length;
		pattern = strchr(pattern, '}') + 1;
	}
	while (count < ROUTE_MAX_PARAMS)
		found[count++] = (struct segment){ 0 };
	return *path == '\0' || strcmp(path, "/") == 0;
}

static const struct route *
find_route(struct http_request *request, struct segment *params, struct error *err)
{
	const char *path = http_path(request);
	const char *method =
	    text_equal(http_method(request), "HEAD") ? "GET" : http_method(request);
	struct buf allowed = { 0 };

	for (size_t i = 0; i < COUNT_OF(tables); i++) {
		for (const struct route *route = tables[i]; route->path != NULL; route++) {
			if (!path_matches(route->path, path, params))
				continue;
			if (strcmp(route->method, method) == 0) {
				buf_free(&allowed);
				return route;
			}
			buf_printf(&allowed, "%s%s", allowed.length > 0 ? ", " : "", route->method);
		}
	}
	if (allowed.length > 0) {
		http_add_header(request, "Allow", allowed.data);
		error_set(err, ERR_BAD_METHOD, "%.200s takes %s, not %s", path, allowed.data,
		    http_method(request));
	} else {
		error_set(err, ERR_NOT_FOUND,
		    "there is no route %.200s; MCP is at /mcp, and tools at /api/workspaces/NAME/tools/TOOL",
		    path);
	}
	buf_free(&allowed);
	return NULL;
}

const struct route *
router_table_at(size_t index)
{
	return index < COUNT_OF(tables) ? tables[index] : NULL;
}

bool
router_has_path(const char *path)
{
	struct segment params[ROUTE_MAX_PARAMS];

	for (size_t i = 0; i < COUNT_OF(tables); i++)
		for (const struct route *route = tables[i]; route->path != NULL; route++)
			if (path_matches(route->path, path, params))
				return true;
	return false;
}

static const struct backend *
find_backend(const struct exchange *exchange, struct segment *params)
{
	const struct policy_file *file;

	for (size_t i = 0; (file = policies_at(exchange->hub, i)) != NULL; i++)
		if (file->backend != NULL &&
		    path_matches(file->backend->path, http_path(exchange->http), params))
			return file->backend;
	return NULL;
}

static int
decode_params(struct exchange *exchange, const struct segment *params, struct error *err)
{
	for (size_t i = 0; i < ROUTE_MAX_PARAMS && params[i].start != NULL; i++) {
		char *encoded = xstrndup(params[i].start, params[i].length);
		size_t length;

		exchange->params[i] = xcheck(evhttp_uridecode(encoded, 0, &length));
		free(encoded);
		if (strlen(exchange->params[i]) != length ||
		    !utf8_valid(exchange->params[i], length))
			return error_set(
			    err, ERR_BAD_REQUEST, "a name in the path is not UTF-8 text");
	}
	return 0;
}

static int
read_body(struct exchange *exchange, const struct route *route, struct error *err)
{
	size_t length;

	if (route->max_body == 0)
		return 0;
	http_body(exchange->http, &length);
	if (length > route->max_body)
		return error_set(err, ERR_TOO_LARGE,
		    "the body is larger than this route's limit of %zu KiB", route->max_body >> 10);
	return route->raw_body || (exchange->body = http_body_object(exchange->http, err)) != NULL
	    ? 0
	    : -1;
}

/* Returns the route if the request may take it. */
static const struct route *
admit(struct exchange *exchange, bool on_main_listener, struct error *err)
{
	struct segment params[ROUTE_MAX_PARAMS];
	struct error no_route;

	if (on_main_listener && access_check_origin(exchange->hub, exchange->http, err) == -1)
		return NULL;
	const struct backend *backend = find_backend(exchange, params);
	const struct route *route =
	    backend != NULL ? &proxy_route : find_route(exchange->http, params, &no_route);
	bool is_public = on_main_listener && route != NULL && route->role == ROLE_PUBLIC;

	if (!is_public &&
	    access_identify(exchange->hub, exchange->http, on_main_listener, &exchange->who, err) ==
		-1)
		return NULL;
	if (route == NULL) {
		*err = no_route;
		return NULL;
	}
	if (backend != NULL && access_enter_backend(&exchange->who, backend->name, err) == -1)
		return NULL;
	if ((!is_public && access_check_role(&exchange->who, route->role, err) == -1) ||
	    decode_params(exchange, params, err) == -1 || read_body(exchange, route, err) == -1)
		return NULL;
	return route;
}

static void
dispatch(struct hub *hub, struct http_request *request, bool on_main_listener)
{
	struct exchange exchange = { .hub = hub, .http = request };
	struct error err;
	const struct route *route = admit(&exchange, on_main_listener, &err);

	if (route != NULL)
		route->handle(&exchange);
	else
		http_reply_error(request, &err);
	for (size_t i = 0; i < ROUTE_MAX_PARAMS; i++)
		free(exchange.params[i]);
	json_decref(exchange.body);
}

void
router_accept_local(struct http_request *request, void *hub)
{
	dispatch(hub, request, true);
}

void
router_accept_remote(struct http_request *request, void *hub)
{
	dispatch(hub, request, false);
}

void
exchange_reply(const struct exchange *exchange, json_t *value_take, const struct error *err)
{
	if (value_take == NULL)
		http_reply_error(exchange->http, err);
	else
		http_reply_json(exchange->http, 200, value_take);
}

void
exchange_reply_status(const struct exchange *exchange, const char *status)
{
	http_reply_json(exchange->http, 200, json_build("{s:s}", "status", status));
}

int
exchange_query_number(const struct exchange *exchange, const char *name, double min, double max,
    double *value, struct error *err)
{
	const char *text = http_query(exchange->http, name);

	if (text != NULL && (!text_to_number(text, value) || *value < min || *value > max))
		return error_set(err, ERR_BAD_REQUEST,
		    "\"%s\" must be a number from %.16g to %.16g", name, min, max);
	return 0;
}
