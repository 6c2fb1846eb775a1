#include "agent/servers/server.h"

#include <math.h>
#include <string.h>

#include "agent/servers/definition.h"
#include "agent/servers/launch.h"
#include "agent/servers/tool_check.h"
#include "agent/servers/variables.h"
#include "lib/clock.h"
#include "lib/http/url.h"
#include "lib/loop.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/mcp/message.h"

#define LIST_TIMEOUT_S 30
#define LEFT_OUT_SHOWN 5
/* Both waits double, for listings that follow each other closely and for starts after failures. */
#define MAX_BACKOFF_S 30
#define FIRST_RELIST_GAP_S 0.05
#define SETTLED_AFTER_S 1
#define FREE_RESTARTS 2
#define STABLE_AFTER_S 60

static struct variables
variables_of(const struct server *server)
{
	return (struct variables){ server->agent, server->definition,
		json_object_get(server->config, "inputs") };
}

static void
redact(const struct server *server, struct error *err)
{
	const struct variables variables = variables_of(server);

	variables_redact(&variables, err);
}

static void
set_reason(struct server *server, const char *reason)
{
	free(server->reason);
	server->reason = xstrdup_or_null(reason);
}

static void
fail(struct server *server, const struct error *why)
{
	struct error shown = *why;

	redact(server, &shown);
	if (definition_is_local(server->definition) &&
	    (strcasestr(shown.message, "permission denied") != NULL ||
		strstr(shown.message, "EACCES") != NULL))
		error_set(&shown, shown.code,
		    "%s (if the sandbox stopped it, add the folder to sandbox_writable)",
		    shown.message);
	set_reason(server, shown.message);
	watchdog_free(server->watchdog);
	mcp_client_free(server->client);
	timer_stop(server->relist);
	server->watchdog = NULL;
	server->client = NULL;
	server->listing = NULL;
	if (server->was_connected && clock_steady_s() - server->started_s > STABLE_AFTER_S)
		server->failures = 0;
	server->failures++;
	server->state = SERVER_FAILED;
	server->failed_s = clock_steady_s();
	json_object_clear(server->tools);
	json_object_clear(server->left_out);
}

static void
take_tools(struct server *server, const json_t *tools)
{
	json_object_clear(server->tools);
	json_object_clear(server->left_out);
	for (size_t i = 0; i < json_array_size(tools); i++) {
		json_t *tool = json_array_get(tools, i);
		const char *name = json_get_text(tool, "name"), *fault = tool_check(tool);

		if (fault == NULL && json_object_size(server->tools) >= SERVER_MAX_TOOLS)
			fault = "the server has more than 1000 tools";
		if (fault != NULL)
			json_object_set_new(
			    server->left_out, name != NULL ? name : "", json_string(fault));
		else if (json_object_get(server->tools, name) == NULL)
			json_object_set(server->tools, name, tool);
	}
	server->has_new_tools |= !json_equal(server->tools, server->last_listed);
	json_decref(server->last_listed);
	server->last_listed = json_copy(server->tools);
}

/* Some servers announce a change after every listing. */
static void
schedule_relist(struct server *server)
{
	double quiet_s = clock_steady_s() - server->listed_s;

	server->relist_gap_s = quiet_s > SETTLED_AFTER_S
	    ? 0
	    : fmin(fmax(2 * server->relist_gap_s, FIRST_RELIST_GAP_S), MAX_BACKOFF_S);
	timer_start(server->relist, fmax(server->relist_gap_s - quiet_s, 0));
}

static void
on_listed(json_t *response, const struct error *failure, void *arg)
{
	struct server *server = arg;
	const json_t *error = json_object_get(response, "error");
	bool has_no_tools = json_get_integer(error, "code", 0) == RPC_UNKNOWN_METHOD;
	struct error err;
	json_t *result = response != NULL ? mcp_response_result(response, &err) : NULL;

	server->listing = NULL;
	server->listed_s = clock_steady_s();
	if (result != NULL || has_no_tools) {
		take_tools(server, json_object_get(result, "tools"));
		server->state = SERVER_CONNECTED;
		server->was_connected = true;
	} else if (server->state == SERVER_CONNECTED) {
		if (failure != NULL && failure->code == ERR_TIMEOUT)
			watchdog_check(server->watchdog, 0);
	} else {
		if (response != NULL)
			error_set(&err, ERR_FAILED, "it did not list its tools: %s", err.message);
		fail(server, response != NULL ? &err : failure);
	}
	if (server->state == SERVER_CONNECTED && server->list_again)
		schedule_relist(server);
	server->changed(server->arg);
}

void
server_refresh(struct server *server)
{
	server->list_again = server->listing != NULL;
	if (server->list_again)
		return;
	timer_stop(server->relist);
	if (server->state == SERVER_CONNECTED)
		server->busy_since_s = clock_steady_s();
	server->listing = mcp_request_start(server->client,
	    &(struct mcp_request_options){
		.method = "tools/list",
		.gather = "tools",
		.timeout_s = LIST_TIMEOUT_S,
		.done = on_listed,
		.arg = server,
	    });
}

static void
refresh(void *server)
{
	server_refresh(server);
}

static void
on_closed(const struct error *why, void *arg)
{
	struct server *server = arg;

	fail(server, why);
	server->changed(server->arg);
}

static void
on_notified(json_t *notification, void *arg)
{
	struct server *server = arg;

	if (!text_equal(json_get_text(notification, "method"), MCP_TOOLS_CHANGED) ||
	    server->list_again)
		return;
	server->list_again = true;
	if (server->state == SERVER_CONNECTED && server->listing == NULL)
		schedule_relist(server);
}

/* The definition with its variables filled in, if it can be used. */
static json_t *
expand(const struct server *server, struct error *err)
{
	const struct variables variables = variables_of(server);
	json_t *expanded = variables_expand(&variables, err);
	const char *text = json_get_text(expanded, "url");
	struct url url;

	if (text == NULL || url_parse(text, &url, err) == 0)
		return expanded;
	error_set(err, ERR_BAD_REQUEST, "its \"url\" is not an http or https URL");
	json_decref(expanded);
	return NULL;
}

static struct launch
launch_of(const struct server *server, const json_t *expanded)
{
	return (struct launch){ server->agent, server->name, expanded,
		.of_user = text_equal(json_get_text(server->config, "origin"), "user"),
		.is_guarded = server->is_guarded };
}

static struct process *
on_spawn(struct process_options *options, void *arg, struct error *err)
{
	struct server *server = arg;

	/* A program that has died is started again only through the gate. */
	if (server->state != SERVER_STARTING) {
		error_set(err, ERR_UNREACHABLE, "it has exited");
		return NULL;
	}
	json_t *expanded = expand(server, err);
	const struct launch launch = launch_of(server, expanded);
	struct process *process = expanded != NULL ? launch_start(&launch, options, err) : NULL;

	json_decref(expanded);
	return process;
}

static enum mcp_transport_kind
transport_of(const json_t *definition)
{
	if (definition_is_local(definition))
		return MCP_STDIO;
	return text_equal(json_get_text(definition, "type"), "sse") ? MCP_SSE : MCP_HTTP;
}

/* A proxy learns nothing from https, and cannot reach our loopback. */
static bool
may_use_proxy(const char *text)
{
	struct error ignored;
	struct url url;

	return text != NULL && url_parse(text, &url, &ignored) == 0 && url.secure &&
	    !url_is_loopback(&url);
}

double
server_start_delay_s(const struct server *server)
{
	if (server->state != SERVER_FAILED || server->failures <= FREE_RESTARTS)
		return 0;
	double gap_s = fmin(exp2(server->failures - FREE_RESTARTS - 1), MAX_BACKOFF_S);

	return fmax(server->failed_s + gap_s - clock_steady_s(), 0);
}

bool
server_can_start(const struct server *server)
{
	return server->state == SERVER_IDLE ||
	    (server->state == SERVER_FAILED && server_start_delay_s(server) == 0);
}

void
server_note_answer(struct server *server)
{
	server->failures = 0;
	server->relist_gap_s = 0;
	watchdog_note_answer(server->watchdog);
	if (server->list_again && server->listing == NULL)
		server_refresh(server);
}

void
server_start(struct server *server, bool is_guarded)
{
	struct error err;

	if (!server_can_start(server))
		return;
	json_t *expanded = expand(server, &err);
	if (expanded == NULL) {
		fail(server, &err);
		return;
	}
	set_reason(server, NULL);
	server->state = SERVER_STARTING;
	server->was_connected = false;
	server->is_guarded = is_guarded;
	server->busy_since_s = server->started_s = clock_steady_s();
	server->client = mcp_client_new(server->agent->base,
	    &(struct mcp_client_options){
		.transport = transport_of(expanded),
		.open_timeout_s =
		    definition_startup_timeout_s(json_object_get(server->config, "entry")),
		.watch_tools = true,
		.http = server->agent->http,
		.url = json_get_text(expanded, "url"),
		.headers = json_object_get(expanded, "headers"),
		.use_proxy = may_use_proxy(json_get_text(expanded, "url")),
		.spawn = on_spawn,
		.opened = refresh,
		.closed = on_closed,
		.notified = on_notified,
		.arg = server,
	    });
	server->watchdog = watchdog_new(server->client);
	mcp_client_open(server->client);
	json_decref(expanded);
}

void
server_note_refusal(struct server *server, const char *reason)
{
	if (server->state == SERVER_IDLE)
		set_reason(server, reason);
}

bool
server_is_busy(const struct server *server)
{
	return server->state == SERVER_STARTING || server->listing != NULL;
}

void
server_wrap_error(const struct server *server, struct error *err)
{
	redact(server, err);
	error_set(err, err->code, "the MCP server \"%s\" failed: %s", server->name, err->message);
}

/* The command line or the URL, without the value of any variable. */
static json_t *
target_of(const struct server *server)
{
	if (!definition_is_local(server->definition))
		return json_incref(json_object_get(server->definition, "url"));
	const struct variables variables = variables_of(server);
	char *line = variables_command_line(&variables);
	json_t *target = json_text(line);

	free(line);
	return target;
}

/* As launch_files(), without the value of any variable. NULL if there is none. */
static json_t *
files_of(const struct server *server)
{
	struct error shown;
	json_t *expanded = definition_is_local(server->definition) ? expand(server, &shown) : NULL;

	if (expanded == NULL)
		return NULL;
	const struct launch launch = launch_of(server, expanded);
	json_t *found = launch_files(&launch), *files = NULL, *version;
	const char *path;

	json_object_foreach(found, path, version) {
		bool is_inside = path_is_within(path, server->agent->root);
		const char *rest = path + (is_inside ? strlen(server->agent->root) : 0);

		error_set(&shown, ERR_FAILED, "%s%s", is_inside ? "." : "", rest);
		redact(server, &shown);
		json_t *name = json_text(shown.message);
		files = files != NULL ? files : json_object();
		/* Two paths may read the same once values are hidden, and each still counts. */
		const char *key = json_string_value(name);
		json_object_set_new(files, key,
		    json_sprintf(
			"%s%s", json_get_or_empty(files, key), json_string_value(version)));
		json_decref(name);
	}
	json_decref(found);
	json_decref(expanded);
	return files;
}

json_t *
server_start_arguments(const struct server *server)
{
	return json_build("{s:s, s:O, s:o*, s:O, s:o*}", "name", server->name, "origin",
	    json_object_get(server->config, "origin"), "command",
	    definition_is_local(server->definition) ? target_of(server) : NULL, "definition",
	    server->definition, "files", files_of(server));
}

static void
append_line(struct buf *text, const char *label, const char *name, const json_t *value)
{
	buf_printf(text, "%s: %s%s", label, name, name[0] != '\0' ? "=" : "");
	text_escape(text, json_string_value(value), json_string_length(value));
	buf_putc(text, '\n');
}

char *
server_preview(const struct server *server, const json_t *files)
{
	const json_t *cwd = json_object_get(server->definition, "cwd");
	json_t *target = target_of(server), *value;
	struct buf text = { 0 };
	const char *name;

	buf_printf(&text, "The MCP server \"%s\", from %s\n", server->name,
	    json_get_text(server->config, "source"));
	append_line(&text, definition_is_local(server->definition) ? "command" : "url", "", target);
	if (cwd != NULL)
		append_line(&text, "folder", "", cwd);
	json_object_foreach(json_object_get(server->definition, "env"), name, value)
		append_line(&text, "variable", name, value);
	json_object_foreach(json_object_get(server->definition, "headers"), name, value)
		append_line(&text, "header", name, value);
	json_object_foreach(json_object_get(server->definition, "inputs"), name, value)
		append_line(&text, "default of input", name, value);
	json_object_foreach((json_t *)files, name, value) {
		buf_puts(&text, "runs: ");
		text_escape(&text, name, strlen(name));
		buf_putc(&text, '\n');
	}
	if (files != NULL)
		buf_puts(&text,
		    "Commands may have changed that. It runs with your keys and the network, and so "
		    "does whatever commands write into the other files that it loads.\n");
	json_decref(target);
	return buf_take(&text);
}

/* Callers see the status, and the user's own file may spell out a key in arguments or a URL. */
static json_t *
public_target(const struct server *server)
{
	const char *text = json_get_text(server->definition, "url");
	struct error ignored;
	struct url url;

	if (text_equal(json_get_text(server->config, "origin"), "repository"))
		return target_of(server);
	if (text == NULL || url_parse(text, &url, &ignored) == -1)
		return json_incref(json_object_get(server->definition, "command"));
	return json_text(url.host);
}

static json_t *
describe_left_out(const struct server *server)
{
	struct buf text = { 0 };
	size_t count = 0;
	const char *name;
	json_t *fault;

	json_object_foreach(server->left_out, name, fault) {
		if (count++ == LEFT_OUT_SHOWN) {
			buf_printf(&text, "; and %zu more",
			    json_object_size(server->left_out) - LEFT_OUT_SHOWN);
			break;
		}
		char *shown = text_escaped(name, TOOL_NAME_MAX_BYTES);
		buf_printf(&text, "%sthe tool \"%s\" is left out: %s", count > 1 ? "; " : "", shown,
		    json_string_value(fault));
		free(shown);
	}
	return count > 0 ? json_take_buf(&text) : NULL;
}

static json_t *
describe_reason(const struct server *server)
{
	struct error waiting;

	if (server->state != SERVER_STARTING)
		return server->reason != NULL ? json_text(server->reason)
					      : describe_left_out(server);
	error_set(&waiting, ERR_TIMEOUT, "it has not answered yet");
	mcp_client_explain(server->client, &waiting);
	redact(server, &waiting);
	return json_text(waiting.message);
}

json_t *
server_describe(const struct server *server)
{
	static const char *const states[] = {
		[SERVER_DISABLED] = "disabled",
		[SERVER_INVALID] = "failed",
		[SERVER_IDLE] = "idle",
		[SERVER_STARTING] = "starting",
		[SERVER_CONNECTED] = "connected",
		[SERVER_FAILED] = "failed",
	};

	return json_build("{s:s, s:s, s:O, s:O, s:O*, s:o*, s:o*, s:o*}", "name", server->name,
	    "state", states[server->state], "origin", json_object_get(server->config, "origin"),
	    "source", json_object_get(server->config, "source"), "transport",
	    json_object_get(server->definition, "type"), "target",
	    server->definition != NULL ? public_target(server) : NULL, "tools",
	    server->state == SERVER_CONNECTED
		? json_integer((json_int_t)json_object_size(server->tools))
		: NULL,
	    "reason", describe_reason(server));
}

struct server *
server_new(
    struct agent *agent, const char *name, json_t *config, void (*changed)(void *arg), void *arg)
{
	struct server *server = xmalloc(sizeof(*server));
	const json_t *entry = json_object_get(config, "entry");
	struct error err;

	*server = (struct server){
		.agent = agent,
		.name = xstrdup(name),
		.config = json_incref(config),
		.definition =
		    definition_parse(entry, json_get_bool(config, "is_shared", false), &err),
		.state = SERVER_IDLE,
		.relist = timer_new(agent->base, refresh, server),
		.tools = json_object(),
		.left_out = json_object(),
		.changed = changed,
		.arg = arg,
	};
	/* A default decides what runs, so it is judged with the rest. */
	if (server->definition != NULL && json_object_get(config, "defaults") != NULL)
		json_object_set(server->definition, "inputs", json_object_get(config, "defaults"));
	json_t *expanded = server->definition != NULL ? expand(server, &err) : NULL;

	if (!definition_is_enabled(entry)) {
		server->state = SERVER_DISABLED;
	} else if (expanded == NULL) {
		server->state = SERVER_INVALID;
		server->reason = xasprintf("%s: %s", json_get_text(config, "source"), err.message);
	}
	json_decref(expanded);
	return server;
}

void
server_free(struct server *server)
{
	watchdog_free(server->watchdog);
	mcp_client_free(server->client);
	timer_free(server->relist);
	json_decref(server->config);
	json_decref(server->definition);
	json_decref(server->tools);
	json_decref(server->left_out);
	json_decref(server->last_listed);
	free(server->reason);
	free(server->name);
	free(server);
}
