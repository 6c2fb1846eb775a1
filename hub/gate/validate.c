#include "hub/gate/validate.h"

#include <string.h>

#include "lib/text.h"
#include "protocol/facts.h"
#include "protocol/link.h"
#include "protocol/tools/arguments.h"
#include "protocol/tools/network.h"
#include "protocol/tools/servers.h"

/* Those of the catalog that a client's own tool can amount to. */
static const char *const client_tools[] = { "agent_execute_command", "agent_read_file",
	"agent_write_file", "agent_edit_file", "agent_search", "agent_web_search",
	NETWORK_CONNECT_TOOL };

static const struct tool *
find_client_tool(const char *name, struct error *err)
{
	for (size_t i = 0; i < COUNT_OF(client_tools); i++)
		if (text_equal(name, client_tools[i]))
			return catalog_find(name);
	error_set(err, ERR_UNKNOWN_TOOL,
	    "a client's own tool cannot be judged as \"%.100s\", only as a command, a file tool, a search, " NETWORK_CONNECT_TOOL
	    " or SERVER__TOOL",
	    name);
	return NULL;
}

static const struct tool *
find_tool(const char *name, struct error *err)
{
	const struct tool *tool = catalog_find(name);
	struct buf known = { 0 };

	if (tool != NULL && !(tool->traits & TOOL_INTERNAL))
		return tool;
	for (size_t i = 0; (tool = catalog_at(i)) != NULL; i++)
		if (!(tool->traits & TOOL_INTERNAL))
			buf_printf(&known, "%s%s", known.length > 0 ? ", " : "", tool->name);
	error_set(err, ERR_UNKNOWN_TOOL, "no tool is named \"%.100s\"; the tools are %s", name,
	    buf_text(&known));
	buf_free(&known);
	return NULL;
}

/* The hub never guesses a workspace, not even when there is only one. */
static const struct workspace *
find_workspace(struct hub *hub, const struct call_request *request, struct error *err)
{
	const json_t *given = json_object_get(request->arguments, "workspace");
	const char *named = json_get_text(request->arguments, "workspace");

	if (given != NULL && !json_is_null(given) && named == NULL) {
		error_set(err, ERR_BAD_REQUEST, "\"workspace\" must be a name, not %s",
		    json_type_phrase(given));
	} else if (request->workspace != NULL && named != NULL &&
	    !text_equal(request->workspace, named)) {
		error_set(err, ERR_BAD_REQUEST,
		    "this address serves only the workspace \"%.200s\"; leave \"workspace\" out",
		    request->workspace);
	} else if (request->workspace == NULL && named == NULL) {
		char *known = registry_known_phrase(hub->registry, request->who);
		error_set(err, ERR_BAD_REQUEST, "missing argument \"workspace\"; %s", known);
		free(known);
	} else {
		return registry_reach(hub->registry, request->who,
		    request->workspace != NULL ? request->workspace : named, err);
	}
	return NULL;
}

static int
check_is_object(const json_t *arguments, struct error *err)
{
	if (arguments == NULL || json_is_null(arguments) || json_is_object(arguments))
		return 0;
	return error_set(err, ERR_BAD_REQUEST, "the arguments must be an object, not %s",
	    json_type_phrase(arguments));
}

/* However it was called, it is judged under its own name and with its own arguments. */
static int
read_server_tool(const struct caller *who, const struct workspace *workspace, const char *name,
    const json_t *given, struct call_input *out, struct error *err)
{
	if (!workspace->is_our_agent || !is_server_tool(name) || !text_is_printable(name) ||
	    strlen(name) > SERVER_TOOL_NAME_MAX_BYTES)
		return error_set(err, ERR_UNKNOWN_TOOL,
		    "no MCP server of this workspace has the tool \"%.100s\"; workspace_tools lists them",
		    name);
	if (check_is_object(given, err) == -1)
		return -1;
	call_input_init(out, who, name, given, workspace);
	return 0;
}

/*
 * The arguments are the backend's to check, and go to it as they came. A tool with one of our names
 * is judged as ours is, since the backend may be another hub.
 */
static int
read_proxied_tool(const struct call_request *request, struct call_input *out, struct error *err)
{
	const json_t *given = request->arguments;
	const char *named = json_get_text(given, "workspace");
	const char *workspace = request->workspace != NULL ? request->workspace : named;
	const struct tool *tool = catalog_find(request->tool);
	const json_t *command = tool_argument(tool, given, PARAM_SHELL);

	if (strlen(request->tool) > SERVER_TOOL_NAME_MAX_BYTES || !text_is_printable(request->tool))
		return error_set(err, ERR_UNKNOWN_TOOL,
		    "a tool's name is printable text of at most %d bytes",
		    SERVER_TOOL_NAME_MAX_BYTES);
	if (check_is_object(given, err) == -1 || (command != NULL && !json_is_string(command)))
		return error_set(err, ERR_BAD_REQUEST,
		    "the arguments must be an object, and a command a string");
	if ((named != NULL && !text_equal(named, workspace)) ||
	    (workspace != NULL && strlen(workspace) > WORKSPACE_NAME_MAX_BYTES))
		return error_set(err, ERR_BAD_REQUEST,
		    "\"workspace\" must be a name, and that of the address if it has one");
	if (request->who->workspaces[0] != '\0' &&
	    (workspace == NULL || !caller_sees_workspace(request->who, workspace)))
		return error_set(err, ERR_FORBIDDEN,
		    "this token covers only calls that name a workspace like %s",
		    request->who->workspaces);

	call_input_init(out, request->who, request->tool, given, NULL);
	out->workspace = xstrdup_or_null(workspace);
	out->proxied = true;
	json_object_set_new(out->facts, FACT_CONTAINED, json_false());
	return 0;
}

static int
read_call(
    struct hub *hub, const struct call_request *request, struct call_input *out, struct error *err)
{
	const struct workspace *workspace = NULL;

	if (request->backend_executor != NULL)
		return read_proxied_tool(request, out, err);
	if (request->workspace != NULL && is_server_tool(request->tool)) {
		workspace = registry_reach(hub->registry, request->who, request->workspace, err);
		if (workspace == NULL)
			return -1;
		return read_server_tool(
		    request->who, workspace, request->tool, request->arguments, out, err);
	}
	const struct tool *tool;

	if (request->client.runner != RUNNER_SIGNALBOX)
		tool = find_client_tool(request->tool, err);
	else
		tool =
		    request->by_hub ? catalog_find(request->tool) : find_tool(request->tool, err);
	if (tool == NULL || check_is_object(request->arguments, err) == -1)
		return -1;
	if (!(tool->traits & TOOL_NO_WORKSPACE) &&
	    (workspace = find_workspace(hub, request, err)) == NULL)
		return -1;
	json_t *arguments = arguments_check(tool, request->arguments, err);
	if (arguments == NULL)
		return -1;
	int status = 0;

	if (workspace != NULL && text_equal(tool->name, "workspace_call"))
		status = read_server_tool(request->who, workspace, json_get_text(arguments, "tool"),
		    json_object_get(arguments, "arguments"), out, err);
	else
		call_input_init(out, request->who, tool->name, arguments, workspace);
	if (status == 0)
		out->connecting = json_incref((json_t *)request->connecting);
	json_decref(arguments);
	return status;
}

int
call_validate(
    struct hub *hub, const struct call_request *request, struct call_input *out, struct error *err)
{
	if (read_call(hub, request, out, err) == -1)
		return -1;
	call_input_set_runner(out, request->client.runner);
	out->reads_ignored = request->client.reads_ignored;
	out->names_only = request->client.names_only;
	out->preview = json_incref(request->client.preview);
	return 0;
}
