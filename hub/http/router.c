#include "hub/http/router.h"

#include <event2/http.h>
#include <string.h>

#include "hub/audit/log.h"
#include "hub/http/access.h"
#include "lib/text.h"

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
find_route(const struct exchange *exchange, struct segment *params, struct error *err)
{
	const struct route *const *tables = exchange->hub->routes;
	struct http_request *request = exchange->http;
	const char *path = http_path(request);
	const char *method =
	    text_equal(http_method(request), "HEAD") ? "GET" : http_method(request);
	struct buf allowed = { 0 };

	for (const struct route *route = exchange->hub->backend_routes; route->path != NULL;
	     route++)
		if (path_matches(route->path, path, params))
			return route;
	for (size_t i = 0; tables[i] != NULL; i++) {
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

bool
router_has_path(const struct route *const *tables, const char *path)
{
	struct segment params[ROUTE_MAX_PARAMS];

	for (size_t i = 0; tables[i] != NULL; i++)
		for (const struct route *route = tables[i]; route->path != NULL; route++)
			if (path_matches(route->path, path, params))
				return true;
	return false;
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

/* Who is asking is checked first, so that a stranger learns nothing of the routes. */
static int
admit(struct exchange *exchange, bool on_main_listener, struct error *err)
{
	struct segment params[ROUTE_MAX_PARAMS];
	struct error bad_path;

	if (on_main_listener && access_check_origin(exchange->hub, exchange->http, err) == -1)
		return -1;
	const struct route *route = find_route(exchange, params, &bad_path);
	bool is_decoded = route != NULL && decode_params(exchange, params, &bad_path) == 0;
	bool is_public = on_main_listener && route != NULL && route->role == ROLE_PUBLIC;
	bool is_call = is_decoded && route->takes_tickets;

	if (!is_public &&
	    access_identify(exchange->hub, exchange->http, on_main_listener,
		is_call ? exchange->params[0] : NULL, is_call ? exchange->params[1] : NULL,
		&exchange->who, err) == -1)
		return -1;
	if (route != NULL && route->backend != NULL &&
	    access_enter_backend(&exchange->who, route->backend, err) == -1)
		return -1;
	if (route != NULL && !is_public &&
	    access_check_role(&exchange->who, route->role, err) == -1)
		return -1;
	if (!is_decoded) {
		*err = bad_path;
		return -1;
	}
	exchange->route = route;
	return read_body(exchange, route, err);
}

static void
dispatch(struct hub *hub, struct http_request *request, bool on_main_listener)
{
	struct exchange exchange = { .hub = hub, .http = request };
	struct error err;

	if (admit(&exchange, on_main_listener, &err) == -1 ||
	    exchange.route->handle(&exchange, &err) == -1)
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

struct held_reply {
	struct http_request *http;
	json_t *value;
	struct audit_write *write;
};

static void
held_reply_free(void *arg)
{
	struct held_reply *held = arg;

	audit_cancel(held->write);
	json_decref(held->value);
	free(held);
}

/* The change holds even if the disk fails, which the hub logs: a denial must always work. */
static void
on_synced(const struct error *err UNUSED, void *arg)
{
	struct held_reply *held = arg;

	http_reply_json(held->http, 200, held->value);
	free(held);
}

int
exchange_reply(const struct exchange *exchange, json_t *value_take)
{
	if (value_take == NULL)
		return -1;
	if (exchange->route->role != ROLE_OPERATOR || text_equal(exchange->route->method, "GET")) {
		http_reply_json(exchange->http, 200, value_take);
		return 0;
	}
	struct held_reply *held = xmalloc(sizeof(*held));

	*held = (struct held_reply){ exchange->http, value_take,
		audit_sync(exchange->hub->audit, on_synced, held) };
	http_on_hangup(exchange->http, held_reply_free, held);
	return 0;
}

int
exchange_reply_list(const struct exchange *exchange, const char *name, json_t *list_take)
{
	return list_take != NULL ? exchange_reply(exchange, json_build("{s:o}", name, list_take))
				 : -1;
}

int
exchange_reply_status(const struct exchange *exchange, const char *status)
{
	return exchange_reply(exchange, json_build("{s:s}", "status", status));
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
