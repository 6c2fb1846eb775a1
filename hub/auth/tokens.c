#include "hub/auth/tokens.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "hub/auth/tickets.h"
#include "hub/gate/call.h"
#include "hub/gate/policy_set.h"
#include "hub/mcp/subscriptions.h"
#include "hub/proxy/proxy.h"
#include "hub/store.h"
#include "hub/workspace/chat_stream.h"
#include "hub/workspace/registry.h"
#include "lib/clock.h"
#include "lib/os/file.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "protocol/state_dir.h"

#define TOKEN_PREFIX "sbx_"
#define TOKEN_LENGTH 48

char *
tokens_operator(const char *state_dir, struct error *err)
{
	char *path = xasprintf("%s/" STATE_TOKEN_FILE, state_dir);
	char *token = state_read_token(path, err);

	if (token != NULL) {
		chmod(path, 0600);
	} else if (err->code == ERR_NOT_FOUND) {
		token = secret_new(TOKEN_PREFIX, TOKEN_LENGTH);
		if (file_replace(path, token, strlen(token), 0600, err) == -1) {
			free(token);
			token = NULL;
		}
	} else {
		error_set(err, err->code, "%s; remove it to get a new one", err->message);
	}
	free(path);
	return token;
}

static void
copy_column(char *to, size_t size, const json_t *row, const char *column)
{
	const char *text = json_get_text(row, column);

	snprintf(to, size, "%s", text != NULL ? text : "");
}

int
tokens_identify(struct hub *hub, const char *token, struct identity *who, struct error *err)
{
	json_t *rows = db_query(hub->db, err,
	    "SELECT name, workspace, backend, agent FROM tokens WHERE digest = ?", "s",
	    secret_digest(token).text);
	const json_t *row = json_array_get(rows, 0);

	if (row != NULL) {
		*who = (struct identity){ .role = json_get_integer(row, "agent", 0) ? ROLE_AGENT
										    : ROLE_CALLER };
		copy_column(who->name, sizeof(who->name), row, "name");
		copy_column(who->workspaces, sizeof(who->workspaces), row, "workspace");
		copy_column(who->backend, sizeof(who->backend), row, "backend");
	} else if (rows != NULL) {
		error_set(err, ERR_UNAUTHORIZED,
		    "the token is wrong or has been revoked; the operator makes a new one with `signalbox token add NAME`");
	}
	json_decref(rows);
	return row != NULL ? 0 : -1;
}

bool
tokens_is_foreign(const char *state_dir, const char *token)
{
	struct error ignored;
	int port;

	if (token == NULL || state_hub(state_dir, &port) != 0)
		return false;
	if (!store_exists(state_dir))
		return true;
	char *path = xasprintf("%s/" STATE_TOKEN_FILE, state_dir);
	char *operators = state_read_token(path, &ignored);
	struct db *db = text_equal(token, operators) ? NULL : store_open(state_dir, &ignored);
	json_t *rows = db != NULL
	    ? db_query(db, &ignored, "SELECT name FROM tokens WHERE digest = ?", "s",
		  secret_digest(token).text)
	    : NULL;
	bool is_foreign = rows != NULL && json_array_size(rows) == 0;

	json_decref(rows);
	db_close(db);
	free(operators);
	free(path);
	return is_foreign;
}

/* A scope that was mistyped must not be dropped, or the token would open everything. */
static int
check_new_token(json_t *body, struct error *err)
{
	const char *name = json_get_text(body, "name"), *glob = json_get_text(body, "workspace"),
		   *key;
	json_t *value;

	if (!access_is_plain_name(name))
		return error_set(
		    err, ERR_BAD_REQUEST, "a token's name is 1 to 64 letters, digits and . _ @ -");
	if (strcasecmp(name, CALLER_LOCAL) == 0 || strcasecmp(name, CALLER_OPERATOR) == 0)
		return error_set(
		    err, ERR_BAD_REQUEST, "the name \"%s\" is reserved; choose another", name);
	json_object_foreach(body, key, value) {
		bool valid = text_equal(key, "name") ||
		    (text_equal(key, "agent") && json_is_boolean(value)) ||
		    (text_equal(key, "backend") &&
			access_is_plain_name(json_get_text(body, key))) ||
		    (text_equal(key, "workspace") && glob != NULL && *glob != '\0' &&
			strlen(glob) <= SCOPE_MAX_BYTES && text_is_printable(glob));
		if (!valid)
			return error_set(err, ERR_BAD_REQUEST,
			    "\"%.100s\" is not valid: a token takes name, workspace (a glob of 1 to 256 bytes), backend (a name) and agent (true or false)",
			    key);
	}
	if (json_get_bool(body, "agent", false) && json_get_text(body, "backend") != NULL)
		return error_set(err, ERR_BAD_REQUEST,
		    "a backend's token opens only that path, so it cannot also be an agent's");
	return 0;
}

/* No error, since a token may be made before its backend is served. */
static json_t *
note_on_backend(const struct hub *hub, const char *backend)
{
	if (backend == NULL || policies_of_backend(hub, backend) != NULL)
		return NULL;
	return json_sprintf(
	    "no backend is named \"%s\", so this token opens nothing yet; `signalbox status` lists them",
	    backend);
}

static void
add_token(const struct exchange *exchange)
{
	json_t *body = exchange->body;
	const char *name = json_get_text(body, "name");
	char *token = secret_new(TOKEN_PREFIX, TOKEN_LENGTH);
	struct error err;
	int added = check_new_token(body, &err);

	if (added != -1)
		added = db_run(exchange->hub->db, &err,
		    "INSERT OR IGNORE INTO tokens VALUES (?, ?, ?, ?, ?, ?)", "ssssii", name,
		    secret_digest(token).text, json_get_text(body, "workspace"),
		    json_get_text(body, "backend"), (int64_t)json_get_bool(body, "agent", false),
		    clock_wall_ms());
	if (added == 0)
		error_set(&err, ERR_NAME_TAKEN,
		    "a token named \"%s\" exists; revoke it first, or choose another name", name);
	exchange_reply(exchange,
	    added == 1 ? json_build("{s:s, s:s, s:o*}", "name", name, "token", token, "note",
			     note_on_backend(exchange->hub, json_get_text(body, "backend")))
		       : NULL,
	    &err);
	free(token);
}

static void
list_tokens(const struct exchange *exchange)
{
	struct error err;
	json_t *row,
	    *rows = db_query(exchange->hub->db, &err,
		"SELECT name, workspace, backend, agent, created_at FROM tokens ORDER BY name", "");
	size_t index;

	store_decode_time(rows, "created_at");
	json_array_foreach(rows, index, row)
		json_object_set_new(row, "agent", json_boolean(json_get_integer(row, "agent", 0)));
	exchange_reply(exchange, rows != NULL ? json_build("{s:o}", "tokens", rows) : NULL, &err);
}

/* All that the token had goes with it, so that a later token of that name starts with nothing. */
static void
revoke_token(const struct exchange *exchange)
{
	struct hub *hub = exchange->hub;
	const char *name = exchange->params[0];
	struct error err;
	int status = db_begin(hub->db, &err);

	if (status != -1)
		status = db_run(hub->db, &err, "DELETE FROM tokens WHERE name = ?", "s", name);
	if (status == 0)
		status = error_set(&err, ERR_NOT_FOUND,
		    "no token is named \"%.100s\"; see `signalbox token list`", name);
	if (status != -1)
		status = db_run(hub->db, &err, "DELETE FROM grants WHERE caller = ?", "s", name);
	if (db_end(hub->db, status, &err) == -1) {
		http_reply_error(exchange->http, &err);
		return;
	}
	tickets_void_callers(hub, name);
	chat_watches_end(hub, name, ERR_UNAUTHORIZED, "the caller's token was revoked");
	calls_withdraw(hub, name, NULL, ERR_UNAUTHORIZED, "the caller's token was revoked");
	mcp_watch_cut_off(name);
	proxy_cut_off(name, "the caller's token was revoked");
	registry_remove_owned_by(hub->registry, name);
	exchange_reply_status(exchange, "revoked");
}

const struct route token_routes[] = {
	{ "GET", "/api/tokens", ROLE_OPERATOR, 0, list_tokens, "List callers' tokens." },
	{ "POST", "/api/tokens", ROLE_OPERATOR, KIB(4), add_token,
	    "Make a token, which is shown only now." },
	{ "DELETE", "/api/tokens/{name}", ROLE_OPERATOR, 0, revoke_token, "Revoke a token." },
	{ 0 },
};
