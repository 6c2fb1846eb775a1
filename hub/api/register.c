/* Registering a workspace, its heartbeats, and unregistering. */
#include <string.h>

#include "hub/api/routes.h"
#include "hub/workspace/agent_request.h"
#include "hub/workspace/names.h"
#include "lib/clock.h"
#include "lib/db/db.h"
#include "lib/http/url.h"
#include "lib/secret.h"
#include "lib/text.h"

/* A registration that waits to learn whether the name's holder is still there. */
struct takeover {
	struct hub *hub;
	struct http_request *http;
	json_t *record;
	int64_t holder_registered_ms;
	struct agent_request *probe;
};

static void
reply_to_agent(struct hub *hub, struct http_request *http, const struct workspace *workspace,
    json_t *reply_take)
{
	if (workspace->is_our_agent) {
		agent_add_link_fields(hub, workspace, reply_take);
		json_object_set_new(reply_take, "time", json_integer(clock_wall_ms()));
	}
	http_reply_json(http, 200, reply_take);
}

static void
accept_registration(struct hub *hub, struct http_request *http, const json_t *record)
{
	struct error err;
	json_t *kept_for = NULL;
	const struct workspace *workspace = names_check(hub, record, &kept_for, &err) == 0
	    ? registry_put(hub->registry, record, &err)
	    : NULL;

	if (workspace != NULL) {
		reply_to_agent(hub, http, workspace,
		    json_build("{s:s, s:s, s:s}", "status", "registered", "workspace",
			workspace->name, "endpoint", "/"));
		return;
	}
	json_t *refusal = json_from_error(&err);

	json_object_set_new(refusal, "kept_for", kept_for);
	http_reply_json(http, error_code_status(err.code), refusal);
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
takeover_free(void *arg)
{
	struct takeover *takeover = arg;

	agent_request_cancel(takeover->probe);
	json_decref(takeover->record);
	free(takeover);
}

static void
on_probed(const struct call_reply *reply, void *arg)
{
	struct takeover *takeover = arg;
	bool is_gone = reply->outcome == OUTCOME_NOT_SENT;
	const struct workspace *holder =
	    registry_find(takeover->hub->registry, json_get_text(takeover->record, "name"));

	takeover->probe = NULL;
	if (holder == NULL || (is_gone && holder->registered_ms == takeover->holder_registered_ms))
		accept_registration(takeover->hub, takeover->http, takeover->record);
	else
		refuse_taken(takeover->http, holder, takeover->record);
	takeover_free(takeover);
}

static void
probe_holder(const struct exchange *exchange, const struct workspace *holder, json_t *record)
{
	static const struct call_listener listener = { on_probed };
	struct takeover *takeover = xmalloc(sizeof(*takeover));

	*takeover = (struct takeover){ exchange->hub, exchange->http, json_incref(record),
		holder->registered_ms };
	takeover->probe = agent_request_probe(exchange->hub, holder, &listener, takeover);
	http_on_hangup(exchange->http, takeover_free, takeover);
}

static int
check_name(const struct caller *who, const char *name, struct error *err)
{
	if (strlen(name) > WORKSPACE_NAME_MAX_BYTES || !text_is_printable(name))
		return error_set(err, ERR_BAD_REQUEST,
		    "a workspace's name is printable text of at most %d bytes",
		    WORKSPACE_NAME_MAX_BYTES);
	if (!caller_sees_workspace(who, name))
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
	if (hub_is_own_address(hub, url))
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
	static const char *const keys[] = { "root", "home", "repository", "secret" };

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

/* 0 for another program than our agent. */
static json_int_t
link_version_in(const json_t *body)
{
	const json_t *features = json_object_get(body, "features");
	json_int_t version = json_get_integer(body, "link_version", 1);

	for (size_t i = 0; i < json_array_size(features); i++)
		if (text_equal(json_string_value(json_array_get(features, i)), LINK_FEATURE_FACTS))
			return version > 1 ? version : 1;
	return 0;
}

static json_t *
status_in(const json_t *body)
{
	json_t *status = json_object_get(body, "status");

	return json_is_object(status) ? status : NULL;
}

/*
 * It brings another folder's grants, so only the person's own agents on this machine are believed.
 * A subfolder's sandboxed commands can make it a worktree, which must not make it the whole.
 */
static const char *
repository_in(const struct exchange *exchange)
{
	const char *repository = json_get_text(exchange->body, "repository"),
		   *root = json_get_text(exchange->body, "root");
	struct db *db = exchange->hub->db;
	struct error ignored;

	if (repository == NULL || root == NULL || !exchange->who.on_main_listener ||
	    !text_equal(exchange->who.name, CALLER_OPERATOR))
		return NULL;
	if (strstr(repository, "//") != NULL)
		return db_run(db, &ignored,
			   "REPLACE INTO subfolders VALUES (?1, substr(?2, 1, instr(?2, '//') - 1))",
			   "ss", root, repository) != -1
		    ? repository
		    : NULL;
	json_t *rows =
	    db_query(db, &ignored, "SELECT 1 FROM subfolders WHERE root = ? AND git_directory = ?",
		"ss", root, repository);
	bool is_whole = rows != NULL && json_array_size(rows) == 0;

	json_decref(rows);
	return is_whole ? repository : NULL;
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
	return json_build(
	    "{s:s, s:s%, s:s?, s:s?, s:s?, s:s, s:i, s:I, s:I, s:O*, s:b, s:s*, s:s*}", "name",
	    name, "url", url_text, strlen(url_text) - (text_ends_with(url_text, "/") ? 1 : 0),
	    "secret", json_get_text(body, "secret"), "root", json_get_text(body, "root"), "home",
	    json_get_text(body, "home"), "owner", exchange->who.name, "is_local",
	    exchange->who.on_main_listener && url_is_loopback(&url), LINK_VERSION_COLUMN,
	    link_version_in(body), "registered_at", (json_int_t)clock_wall_ms(), "status",
	    status_in(body), "derived", json_get_bool(body, "derived", false), "gone",
	    json_get_text(body, "gone"), "repository", repository_in(exchange));
}

static bool
is_holder(const struct workspace *holder, const json_t *record)
{
	if (holder->secret != NULL)
		return secret_equal(holder->secret, json_get_text(record, "secret"));
	return text_equal(holder->url, json_get_text(record, "url")) &&
	    text_equal(holder->owner, json_get_text(record, "owner"));
}

static int
register_workspace(const struct exchange *exchange, struct error *err)
{
	json_t *record = read_registration(exchange, err);
	const struct workspace *holder =
	    registry_find(exchange->hub->registry, json_get_text(record, "name"));

	if (record == NULL)
		return -1;
	if (holder == NULL || is_holder(holder, record))
		accept_registration(exchange->hub, exchange->http, record);
	else
		probe_holder(exchange, holder, record);
	json_decref(record);
	return 0;
}

/* The workspace that the request names, if it comes from its holder. */
static struct workspace *
held_workspace(const struct exchange *exchange, struct error *err)
{
	const struct caller *who = &exchange->who;
	const char *name = json_get_text(exchange->body, "workspace");
	struct workspace *workspace = registry_find(exchange->hub->registry, name);

	if (name == NULL || *name == '\0')
		error_set(err, ERR_BAD_REQUEST, "Missing workspace");
	else if (workspace == NULL || !caller_sees_workspace(who, name))
		error_set(err, ERR_UNKNOWN_WORKSPACE, "Workspace '%.200s' not registered", name);
	else if (workspace->secret != NULL
		? !secret_equal(workspace->secret, json_get_text(exchange->body, "secret"))
		: who->role != ROLE_OPERATOR && !text_equal(workspace->owner, who->name))
		error_set(err, ERR_FORBIDDEN, "only the program that registered \"%s\" may do this",
		    name);
	else
		return workspace;
	return NULL;
}

static int
take_heartbeat(const struct exchange *exchange, struct error *err)
{
	struct workspace *workspace = held_workspace(exchange, err);

	if (workspace == NULL)
		return -1;
	/* An agent that started before the hub could not read the operator's token yet. */
	if (exchange->who.role == ROLE_OPERATOR && workspace->is_our_agent &&
	    text_equal(workspace->owner, CALLER_LOCAL))
		return error_set(err, ERR_CONFLICT, "register again, now with the token");
	registry_beat(exchange->hub->registry, workspace, status_in(exchange->body));
	reply_to_agent(
	    exchange->hub, exchange->http, workspace, json_build("{s:s}", "status", "ok"));
	return 0;
}

static int
unregister_workspace(const struct exchange *exchange, struct error *err)
{
	struct workspace *workspace = held_workspace(exchange, err);

	if (workspace == NULL)
		return -1;
	registry_remove(exchange->hub->registry, workspace);
	return exchange_reply_status(exchange, "unregistered");
}

/* The first editor extensions knew these routes only without /api. */
const struct route register_routes[] = {
	{ "POST", "/api/register", ROLE_AGENT, KIB(256), register_workspace,
	    "Register a workspace." },
	{ "POST", "/api/heartbeat", ROLE_AGENT, KIB(256), take_heartbeat,
	    "Keep a workspace listed." },
	{ "POST", "/api/unregister", ROLE_AGENT, KIB(256), unregister_workspace,
	    "Remove a workspace." },
	{ "POST", "/register", ROLE_AGENT, KIB(256), register_workspace },
	{ "POST", "/heartbeat", ROLE_AGENT, KIB(256), take_heartbeat },
	{ "POST", "/unregister", ROLE_AGENT, KIB(256), unregister_workspace },
	{ 0 },
};
