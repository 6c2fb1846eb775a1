#include "hub/workspace/register.h"

#include <string.h>

#include "config.h"
#include "hub/gate/approvals.h"
#include "hub/gate/policy_set.h"
#include "hub/workspace/registry.h"
#include "lib/clock.h"
#include "lib/http/client.h"
#include "lib/http/url.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "protocol/link.h"

#define MAX_PROBES 3
#define PROBE_TIMEOUT_S 2

/* A registration that waits to learn whether the name's holder is still there. */
struct claim {
	struct hub *hub;
	struct http_request *http;
	json_t *record;
	int64_t holder_registered_ms;
	struct http_fetch *probe;
	int probes;
};

static void send_probe(struct claim *claim, const struct workspace *holder);

static void
reply_to_agent(struct hub *hub, struct http_request *http, const struct workspace *workspace,
    json_t *reply_take)
{
	if (workspace->is_local && workspace->checks_facts)
		json_object_set(reply_take, "guards", policies_guards(hub));
	if (workspace->checks_facts)
		json_object_update_new(reply_take,
		    json_build("{s:i, s:I}", "link_version", LINK_VERSION, "time",
			(json_int_t)clock_wall_ms()));
	http_reply_json(http, 200, reply_take);
}

static void
accept_registration(struct hub *hub, struct http_request *http, const json_t *record)
{
	struct error err;
	const struct workspace *workspace = registry_put(hub->registry, record, &err);

	if (workspace == NULL)
		http_reply_error(http, &err);
	else
		reply_to_agent(hub, http, workspace,
		    json_build("{s:s, s:s, s:s}", "status", "registered", "workspace",
			workspace->name, "endpoint", "/"));
}

static void
refuse_taken(struct http_request *http, const struct workspace *holder, const json_t *record)
{
	struct error err;

	if (text_equal(holder->root, json_get_text(record, "root")))
		error_set(&err, ERR_NAME_TAKEN,
		    "%s is already served as \"%s\"; use that workspace, or end its agent first",
		    holder->root, holder->name);
	else
		error_set(&err, ERR_NAME_TAKEN,
		    "the name \"%s\" is taken by %s, which is still running; choose another with --name",
		    holder->name, holder->root != NULL ? holder->root : holder->url);
	json_t *refusal = json_from_error(&err);
	json_object_set_new(refusal, "root", json_text(holder->root));
	http_reply_json(http, error_code_status(err.code), refusal);
}

static void
claim_free(void *arg)
{
	struct claim *claim = arg;

	http_fetch_cancel(claim->probe);
	json_decref(claim->record);
	free(claim);
}

/* At the same address, an agent that does not know the holder's secret is its successor. */
static void
on_probed(struct http_response *response, void *arg)
{
	struct claim *claim = arg;
	const struct workspace *holder =
	    registry_find(claim->hub->registry, json_get_text(claim->record, "name"));
	bool gone = !response->sent && response->ending == HTTP_FAILED;

	claim->probe = NULL;
	/* A child that a killed agent had just forked keeps its port open for a moment. */
	if (holder != NULL && response->sent && response->ending == HTTP_FAILED &&
	    claim->probes < MAX_PROBES) {
		send_probe(claim, holder);
		return;
	}
	if (holder != NULL && !gone)
		gone = holder->checks_facts ? response->status == 401
					    : !response->sent && response->ending == HTTP_TIMED_OUT;
	if (holder == NULL || (gone && holder->registered_ms == claim->holder_registered_ms))
		accept_registration(claim->hub, claim->http, claim->record);
	else
		refuse_taken(claim->http, holder, claim->record);
	claim_free(claim);
}

static void
send_probe(struct claim *claim, const struct workspace *holder)
{
	char *url = xasprintf("%s" LINK_PING, holder->url);

	claim->probes++;
	claim->probe = http_fetch_start(claim->hub->http,
	    &(struct http_options){ .url = url,
		.bearer = holder->secret,
		.timeout_s = PROBE_TIMEOUT_S,
		.max_bytes = KIB(64) },
	    on_probed, claim);
	free(url);
}

static void
probe_holder(const struct exchange *exchange, const struct workspace *holder, json_t *record)
{
	struct claim *claim = xmalloc(sizeof(*claim));

	*claim = (struct claim){ exchange->hub, exchange->http, json_incref(record),
		holder->registered_ms };
	send_probe(claim, holder);
	http_on_hangup(exchange->http, claim_free, claim);
}

static int
check_name(const struct identity *who, const char *name, struct error *err)
{
	if (strlen(name) > WORKSPACE_NAME_MAX_BYTES || !text_is_printable(name))
		return error_set(err, ERR_BAD_REQUEST,
		    "a workspace's name is printable text of at most %d bytes",
		    WORKSPACE_NAME_MAX_BYTES);
	if (!access_sees_workspace(who, name))
		return error_set(err, ERR_FORBIDDEN,
		    "this token covers only workspaces named %s; choose such a name with --name",
		    who->workspaces);
	return 0;
}

static int
check_url(const struct exchange *exchange, const char *text, struct url *url, struct error *err)
{
	const struct hub *hub = exchange->hub;

	if (url_parse(text, url, err) == -1)
		return error_set(err, ERR_BAD_REQUEST, "extension_url: %s", err->message);
	if (!url->is_origin || url->port == 0 || strpbrk(text, "?#") != NULL)
		return error_set(err, ERR_BAD_REQUEST,
		    "extension_url must be an origin and nothing more, such as http://127.0.0.1:9877");
	if (access_is_own_address(hub, url))
		return error_set(err, ERR_BAD_REQUEST,
		    "extension_url is the hub's own address; give the agent's");
	if (!url_is_loopback(url) && !exchange->who.has_token)
		return error_set(err, ERR_FORBIDDEN,
		    "an extension_url off this machine needs a token from `signalbox token add NAME --agent`");
	if (registry_hides_port(hub->registry, &exchange->who, url->port))
		return error_set(err, ERR_FORBIDDEN,
		    "that port belongs to a workspace outside this token's scope; choose another");
	return 0;
}

static int
check_extras(const json_t *body, struct error *err)
{
	static const char *const keys[] = { "root", "home", "secret" };

	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		const json_t *value = json_object_get(body, keys[i]);
		const char *text = json_get_text(body, keys[i]);
		bool is_secret = text_equal(keys[i], "secret");

		if (value != NULL && !json_is_null(value) &&
		    (text == NULL || strlen(text) >= 4096 ||
			(is_secret ? *text == '\0' || !text_is_printable(text) : *text != '/')))
			return error_set(err, ERR_BAD_REQUEST,
			    "\"%s\" must be %s of less than 4 KiB", keys[i],
			    is_secret ? "printable text" : "an absolute path");
	}
	return 0;
}

static bool
has_feature(const json_t *body, const char *name)
{
	const json_t *features = json_object_get(body, "features");

	for (size_t i = 0; i < json_array_size(features); i++)
		if (text_equal(json_string_value(json_array_get(features, i)), name))
			return true;
	return false;
}

static json_t *
status_in(const json_t *body)
{
	json_t *status = json_object_get(body, "status");

	return json_is_object(status) ? status : NULL;
}

static json_t *
read_registration(const struct exchange *exchange, struct error *err)
{
	const json_t *body = exchange->body;
	const char *name = json_get_text(body, "workspace"),
		   *url_text = json_get_text(body, "extension_url");
	struct url url;

	if (name == NULL || *name == '\0' || url_text == NULL || *url_text == '\0') {
		error_set(
		    err, ERR_BAD_REQUEST, "Missing required fields: workspace, extension_url");
		return NULL;
	}
	if (check_name(&exchange->who, name, err) == -1 ||
	    check_url(exchange, url_text, &url, err) == -1 || check_extras(body, err) == -1)
		return NULL;
	return json_build("{s:s, s:s%, s:s?, s:s?, s:s?, s:s, s:i, s:i, s:I, s:O*}", "name", name,
	    "url", url_text, strlen(url_text) - (text_ends_with(url_text, "/") ? 1 : 0), "secret",
	    json_get_text(body, "secret"), "root", json_get_text(body, "root"), "home",
	    json_get_text(body, "home"), "owner", exchange->who.name, "is_local",
	    exchange->who.on_main_listener && url_is_loopback(&url), "checks_facts",
	    has_feature(body, LINK_FEATURE_FACTS), "registered_at", (json_int_t)clock_wall_ms(),
	    "status", status_in(body));
}

static bool
is_holder(const struct workspace *holder, const json_t *record)
{
	if (holder->secret != NULL)
		return secret_equal(holder->secret, json_get_text(record, "secret"));
	return text_equal(holder->url, json_get_text(record, "url")) &&
	    text_equal(holder->owner, json_get_text(record, "owner"));
}

static void
register_workspace(const struct exchange *exchange)
{
	struct error err;
	json_t *record = read_registration(exchange, &err);
	const struct workspace *holder =
	    registry_find(exchange->hub->registry, json_get_text(record, "name"));

	if (record == NULL)
		http_reply_error(exchange->http, &err);
	else if (holder == NULL || is_holder(holder, record))
		accept_registration(exchange->hub, exchange->http, record);
	else
		probe_holder(exchange, holder, record);
	json_decref(record);
}

/* Answers the request itself unless it comes from the holder of the workspace that it names. */
static struct workspace *
held_workspace(const struct exchange *exchange)
{
	const struct identity *who = &exchange->who;
	const char *name = json_get_text(exchange->body, "workspace");
	struct workspace *workspace = registry_find(exchange->hub->registry, name);

	if (name == NULL || *name == '\0')
		http_reply_errorf(exchange->http, ERR_BAD_REQUEST, "Missing workspace");
	else if (workspace == NULL || !access_sees_workspace(who, name))
		http_reply_errorf(exchange->http, ERR_UNKNOWN_WORKSPACE,
		    "Workspace '%.200s' not registered", name);
	else if (workspace->secret != NULL
		? !secret_equal(workspace->secret, json_get_text(exchange->body, "secret"))
		: who->role != ROLE_OPERATOR && !text_equal(workspace->owner, who->name))
		http_reply_errorf(exchange->http, ERR_FORBIDDEN,
		    "only the program that registered \"%s\" may do this", name);
	else
		return workspace;
	return NULL;
}

static void
take_heartbeat(const struct exchange *exchange)
{
	struct workspace *workspace = held_workspace(exchange);

	if (workspace == NULL)
		return;
	/* An agent that started before the hub could not read the operator's token yet. */
	if (exchange->who.role == ROLE_OPERATOR && workspace->checks_facts &&
	    text_equal(workspace->owner, CALLER_LOCAL)) {
		http_reply_errorf(
		    exchange->http, ERR_CONFLICT, "register again, now with the token");
		return;
	}
	registry_beat(exchange->hub->registry, workspace, status_in(exchange->body));
	reply_to_agent(
	    exchange->hub, exchange->http, workspace, json_build("{s:s}", "status", "ok"));
}

static void
unregister_workspace(const struct exchange *exchange)
{
	struct workspace *workspace = held_workspace(exchange);

	if (workspace == NULL)
		return;
	registry_remove(exchange->hub->registry, workspace);
	exchange_reply_status(exchange, "unregistered");
}

static json_t *
name_of(const struct workspace *workspace)
{
	return json_string(workspace->name);
}

static json_t *
visible_workspaces(const struct exchange *exchange, json_t *(*describe)(const struct workspace *))
{
	struct workspace **list = registry_list(exchange->hub->registry, &exchange->who);
	json_t *described = json_array();

	for (size_t i = 0; list[i] != NULL; i++)
		json_array_append_new(described, describe(list[i]));
	free(list);
	return described;
}

static void
list_workspaces(const struct exchange *exchange)
{
	exchange_reply(exchange,
	    json_build("{s:o}", "workspaces", visible_workspaces(exchange, workspace_to_json)),
	    NULL);
}

static void
report_health(const struct exchange *exchange)
{
	json_t *names = visible_workspaces(exchange, name_of);

	exchange_reply(exchange,
	    json_build("{s:s, s:I, s:o}", "status", "ok", "extensions_count",
		(json_int_t)json_array_size(names), "workspaces", names),
	    NULL);
}

static void
report_status(const struct exchange *exchange)
{
	struct hub *hub = exchange->hub;
	json_t *status = json_build("{s:s, s:i, s:o}", "version", PACKAGE_VERSION, "port",
	    hub->port, "workspaces", visible_workspaces(exchange, workspace_to_json));

	if (exchange->who.role == ROLE_OPERATOR)
		json_object_update_new(status,
		    json_build("{s:b, s:o, s:o, s:I}", "require_token", hub->options->require_token,
			"remote", json_text(hub->options->remote), "policies",
			policies_describe(hub), "pending_approvals",
			(json_int_t)approvals_count(hub)));
	exchange_reply(exchange, status, NULL);
}

/* The first editor extensions knew these routes only without /api. */
const struct route registry_routes[] = {
	{ "POST", "/api/register", ROLE_AGENT, KIB(256), register_workspace,
	    "Register a workspace." },
	{ "POST", "/api/heartbeat", ROLE_AGENT, KIB(256), take_heartbeat,
	    "Keep a workspace listed." },
	{ "POST", "/api/unregister", ROLE_AGENT, KIB(256), unregister_workspace,
	    "Remove a workspace." },
	{ "GET", "/api/workspaces", ROLE_CALLER, 0, list_workspaces, "List the workspaces." },
	{ "GET", "/api/health", ROLE_CALLER, 0, report_health, "Check that the hub answers." },
	{ "GET", "/api/status", ROLE_CALLER, 0, report_status,
	    "Describe the hub and its workspaces." },
	{ "POST", "/register", ROLE_AGENT, KIB(256), register_workspace },
	{ "POST", "/heartbeat", ROLE_AGENT, KIB(256), take_heartbeat },
	{ "POST", "/unregister", ROLE_AGENT, KIB(256), unregister_workspace },
	{ "GET", "/workspaces", ROLE_CALLER, 0, list_workspaces },
	{ "GET", "/health", ROLE_CALLER, 0, report_health },
	{ 0 },
};
