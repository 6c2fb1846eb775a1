/*
 * GET /api/openapi.json. The route tables and the tool catalog give every operation, and
 * openapi_shapes.json adds the queries, bodies and answers that a table does not hold.
 */
#include <ctype.h>
#include <string.h>

#include "config.h"
#include "hub/api/routes.h"
#include "lib/buf.h"
#include "protocol/tools/arguments.h"

#define TOOL_PATH "/api/workspaces/{name}/tools/"

extern const char openapi_shapes_text[];

static json_t *
reference(const char *kind, const char *name)
{
	return json_build("{s:o}", "$ref", json_sprintf("#/components/%s/%s", kind, name));
}

static json_t *
json_content(json_t *schema_take)
{
	return json_build("{s:{s:o}}", "application/json", "schema", schema_take);
}

/* An empty requirement is a process of the hub's own user, which needs no token. */
static json_t *
security_of(enum role role)
{
	if (role == ROLE_PUBLIC)
		return json_array();
	if (role == ROLE_OPERATOR)
		return json_build("[{s:[]}]", "operator");
	return json_build(
	    "[{}, {s:[]}, {s:[]}]", role == ROLE_AGENT ? "agent" : "caller", "operator");
}

/* "GET /api/workspaces/{name}/chats" becomes "get_api_workspaces_name_chats". */
static json_t *
operation_id(const struct route *route)
{
	char *words =
	    xasprintf("%s %s", route->method, route->path[1] != '\0' ? route->path : "root");
	struct buf id = { 0 };

	for (const char *at = words; *at != '\0'; at++) {
		if (!isalnum((unsigned char)*at))
			continue;
		if (at > words && !isalnum((unsigned char)at[-1]))
			buf_putc(&id, '_');
		buf_putc(&id, (char)tolower((unsigned char)*at));
	}
	free(words);
	return json_take_buf(&id);
}

static json_t *
path_item(json_t *paths, const char *path)
{
	json_t *item = json_object_get(paths, path), *parameters = json_array();

	if (item == NULL)
		json_object_set_new(paths, path, item = json_object());
	for (const char *at = path; (at = strchr(at, '{')) != NULL; at++)
		json_array_append_new(parameters,
		    json_build("{s:o, s:s, s:b, s:{s:s}}", "name",
			json_stringn(at + 1, strcspn(at + 1, "}")), "in", "path", "required", true,
			"schema", "type", "string"));
	if (json_array_size(parameters) > 0)
		json_object_set(item, "parameters", parameters);
	json_decref(parameters);
	return item;
}

static json_t *
operation_new(json_t *id_take, const char *summary, const char *tag, enum role role)
{
	return json_build("{s:o, s:s, s:[s], s:o, s:{s:o, s:o}}", "operationId", id_take, "summary",
	    summary, "tags", tag, "security", security_of(role), "responses", "200",
	    reference("responses", "Object"), "default", reference("responses", "Error"));
}

/* `shape` is the route's entry in openapi_shapes.json, or NULL. */
static void
apply_shape(json_t *operation, const json_t *shape)
{
	json_t *body = json_object_get(shape, "body"), *answer = json_object_get(shape, "answer");
	json_t *content = json_object(), *parameters = json_array(), *schema;
	const char *type = json_get_text(shape, "type"), *name;

	if (body != NULL)
		json_object_update_new(json_object_get(operation, "requestBody"),
		    json_build("{s:b, s:o}", "required", true, "content",
			json_content(json_incref(body))));
	json_object_foreach(json_object_get(shape, "query"), name, schema)
		json_array_append_new(parameters,
		    json_build("{s:s, s:s, s:O}", "name", name, "in", "query", "schema", schema));
	if (json_array_size(parameters) > 0)
		json_object_set(operation, "parameters", parameters);
	if (answer != NULL)
		json_object_update_new(content, json_content(json_incref(answer)));
	if (type != NULL)
		json_object_set_new(
		    content, type, json_build("{s:{s:s}}", "schema", "type", "string"));
	if (json_object_size(content) > 0)
		json_object_set_new(json_object_get(operation, "responses"), "200",
		    json_build("{s:s, s:O}", "description", "Success.", "content", content));
	json_decref(parameters);
	json_decref(content);
}

static void
add_route(json_t *paths, const struct route *route, const json_t *shapes)
{
	json_t *operation = operation_new(operation_id(route), route->summary,
	    route->role == ROLE_OPERATOR ? "operator" : "hub", route->role);
	char *key = xasprintf("%s %s", route->method, route->path);
	char *method = xstrdup(route->method);

	if (route->max_body > 0)
		json_object_set_new(operation, "requestBody",
		    json_build("{s:o, s:o}", "description",
			json_sprintf("At most %zu KiB.", route->max_body >> 10), "content",
			json_content(json_build("{s:s}", "type", "object"))));
	apply_shape(operation, json_object_get(shapes, key));
	for (char *at = method; *at != '\0'; at++)
		*at = (char)tolower((unsigned char)*at);
	json_object_set_new(path_item(paths, route->path), method, operation);
	free(method);
	free(key);
}

static void
add_tool(json_t *paths, const struct tool *tool)
{
	json_t *operation =
	    operation_new(json_string(tool->name), tool->summary, "tools", ROLE_CALLER);
	char *path = xasprintf(TOOL_PATH "%s", tool->name);

	json_object_set_new(operation, "requestBody",
	    json_build("{s:b, s:o}", "required", true, "content",
		json_content(arguments_schema(tool, false))));
	json_object_set_new(
	    json_object_get(operation, "responses"), "200", reference("responses", "Result"));
	json_object_set_new(path_item(paths, path), "post", operation);
	free(path);
}

static int
describe_api(const struct exchange *exchange, struct error *err)
{
	json_t *source = json_parse(openapi_shapes_text, strlen(openapi_shapes_text), err);
	json_t *document = json_incref(json_object_get(source, "document")), *paths = json_object();
	const struct tool *tool;

	for (size_t i = 0; exchange->hub->routes[i] != NULL; i++)
		for (const struct route *route = exchange->hub->routes[i]; route->path != NULL;
		     route++)
			if (route->summary != NULL)
				add_route(paths, route, json_object_get(source, "routes"));
	for (size_t i = 0; (tool = catalog_at(i)) != NULL; i++)
		if (!(tool->traits & TOOL_INTERNAL))
			add_tool(paths, tool);
	json_object_set_new(
	    json_object_get(document, "info"), "version", json_string(PACKAGE_VERSION));
	json_object_set_new(document, "paths", paths);
	json_decref(source);
	return exchange_reply(exchange, document);
}

const struct route openapi_routes[] = {
	{ "GET", "/api/openapi.json", ROLE_CALLER, 0, describe_api,
	    "Get this API's OpenAPI document." },
	{ 0 },
};
