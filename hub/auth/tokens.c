#include "hub/auth/tokens.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "hub/core/events.h"
#include "hub/core/revocations.h"
#include "hub/core/store.h"
#include "lib/clock.h"
#include "lib/os/file.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "protocol/state_dir.h"

#define TOKEN_PREFIX "sbx_"
#define TOKEN_LENGTH 48
#define SELECT_CALLER "SELECT name, serial, workspace, backend, agent FROM tokens WHERE "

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

/* False, with nothing set, for no row, and for a token that is being revoked. */
static bool
read_caller(struct hub *hub, const json_t *row, struct caller *who)
{
	if (row == NULL ||
	    revocation_is_waiting(hub, REVOCABLE_TOKEN, json_get_or_empty(row, "name")))
		return false;
	*who =
	    (struct caller){ .role = json_get_integer(row, "agent", 0) ? ROLE_AGENT : ROLE_CALLER };
	snprintf(who->name, sizeof(who->name), "%s", json_get_or_empty(row, "name"));
	snprintf(who->serial, sizeof(who->serial), "%s", json_get_or_empty(row, "serial"));
	snprintf(
	    who->workspaces, sizeof(who->workspaces), "%s", json_get_or_empty(row, "workspace"));
	snprintf(who->backend, sizeof(who->backend), "%s", json_get_or_empty(row, "backend"));
	return true;
}

int
tokens_identify(struct hub *hub, const char *token, struct caller *who, struct error *err)
{
	json_t *rows =
	    db_query(hub->db, err, SELECT_CALLER "digest = ?", "s", secret_digest(token).text);
	bool is_known = read_caller(hub, json_array_get(rows, 0), who);

	if (!is_known && rows != NULL)
		error_set(err, ERR_UNAUTHORIZED,
		    "the token is wrong or has been revoked; the operator makes a new one with `signalbox token add NAME`");
	json_decref(rows);
	return is_known ? 0 : -1;
}

int
tokens_caller_named(struct hub *hub, const char *name, struct caller *who, struct error *err)
{
	json_t *rows = db_query(hub->db, err, SELECT_CALLER "name = ?", "s", name);

	if (rows == NULL)
		return -1;
	*who = (struct caller){ .role = text_equal(name, CALLER_OPERATOR) ? ROLE_OPERATOR
									  : ROLE_CALLER };
	snprintf(who->name, sizeof(who->name), "%s", name);
	who->has_token = read_caller(hub, json_array_get(rows, 0), who);
	json_decref(rows);
	return 0;
}

int
tokens_check_standing(struct hub *hub, const struct caller *who, struct error *err)
{
	if (caller_is_the_user(who->name))
		return 0;
	json_t *rows =
	    db_query(hub->db, err, "SELECT 1 FROM tokens WHERE name = ? AND ifnull(serial, '') = ?",
		"ss", who->name, who->serial);
	bool stands =
	    json_array_size(rows) > 0 && !revocation_is_waiting(hub, REVOCABLE_TOKEN, who->name);

	if (rows != NULL && !stands)
		error_set(err, ERR_DENIED, TOKEN_REVOKED);
	json_decref(rows);
	return stands ? 0 : -1;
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

	if (!caller_is_plain_name(name))
		return error_set(
		    err, ERR_BAD_REQUEST, "a token's name is 1 to 64 letters, digits and . _ @ -");
	if (strcasecmp(name, CALLER_LOCAL) == 0 || strcasecmp(name, CALLER_OPERATOR) == 0)
		return error_set(
		    err, ERR_BAD_REQUEST, "the name \"%s\" is reserved; choose another", name);
	json_object_foreach(body, key, value) {
		bool valid = text_equal(key, "name") ||
		    (text_equal(key, "agent") && json_is_boolean(value)) ||
		    (text_equal(key, "backend") &&
			caller_is_plain_name(json_get_text(body, key))) ||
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

char *
tokens_add(struct hub *hub, json_t *wanted, struct error *err)
{
	const char *name = json_get_text(wanted, "name");

	if (check_new_token(wanted, err) == -1 || revocations_store(hub, err) == -1)
		return NULL;
	char *token = secret_new(TOKEN_PREFIX, TOKEN_LENGTH);
	char *serial = secret_new("", CALLER_SERIAL_LENGTH);
	int added = db_run(hub->db, err,
	    "INSERT OR IGNORE INTO tokens (name, digest, workspace, backend, agent, created_at, serial) VALUES (?, ?, ?, ?, ?, ?, ?)",
	    "ssssiis", name, secret_digest(token).text, json_get_text(wanted, "workspace"),
	    json_get_text(wanted, "backend"), (int64_t)json_get_bool(wanted, "agent", false),
	    clock_wall_ms(), serial);

	free(serial);
	if (added == 1)
		return token;
	if (added == 0)
		error_set(err, ERR_NAME_TAKEN,
		    "a token named \"%s\" exists; revoke it first, or choose another name", name);
	free(token);
	return NULL;
}

json_t *
tokens_list(struct hub *hub, struct error *err)
{
	json_t *rows = db_query(hub->db, err,
	    "SELECT name, workspace, backend, agent, created_at FROM tokens ORDER BY name", "");

	store_decode_time(rows, "created_at");
	store_decode_bool(rows, "agent");
	for (size_t i = json_array_size(rows); i-- > 0;) {
		json_t *row = json_array_get(rows, i);

		if (revocation_is_waiting(hub, REVOCABLE_TOKEN, json_get_or_empty(row, "name")))
			json_array_remove(rows, i);
	}
	return rows;
}

int
tokens_revoke(struct hub *hub, const char *name, struct error *err)
{
	json_t *rows = db_query(hub->db, err, "SELECT 1 FROM tokens WHERE name = ?", "s", name);
	bool exists = json_array_size(rows) > 0;

	if (rows != NULL && !exists)
		error_set(err, ERR_NOT_FOUND,
		    "no token is named \"%.100s\"; see `signalbox token list`", name);
	json_decref(rows);
	if (!exists)
		return -1;
	int status = revocation_make(hub, REVOCABLE_TOKEN, name, err);

	events_publish(hub, &(struct hub_event){ EVENT_CALLER_REVOKED, .name = name });
	events_publish(hub, &(struct hub_event){ EVENT_GRANTS_CHANGED, "revoked" });
	return status;
}
