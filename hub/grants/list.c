#include "hub/grants/list.h"

#include "hub/core/events.h"
#include "hub/core/revocations.h"
#include "hub/core/store.h"
#include "hub/grants/expiry.h"
#include "hub/grants/grants.h"
#include "hub/grants/offer.h"
#include "lib/text.h"

/* Version 0.1 stored no description, and nothing of an exact grant's folder but a hash. */
static char *
describe_undescribed(const json_t *row)
{
	const char *command = json_get_or_empty(row, "command");

	if (text_equal(json_get_text(row, "kind"), "prefix"))
		return offer_describe_prefix(command);
	return xasprintf("%s  (%s)", command,
	    text_equal(command, "terminal_input") ? "nothing: input asks every time"
						  : "as and where it was first asked");
}

static bool
is_revoked(const struct hub *hub, const json_t *row)
{
	char id[24];

	snprintf(id, sizeof(id), "%lld", json_get_integer(row, "id", 0));
	return revocation_is_waiting(hub, REVOCABLE_GRANT, id) ||
	    revocation_is_waiting(hub, REVOCABLE_TOKEN, json_get_or_empty(row, "caller"));
}

json_t *
grants_stored(struct hub *hub, struct error *err)
{
	struct grant_time now = grant_time_now();
	json_t *rows = db_query(hub->db, err,
	    "SELECT id, caller, shared, root, repository IS NOT NULL AS worktrees, "
	    "instr(root, '" GRANT_EVERY_WORKSPACE "') = 1 AS everywhere, kind, command, "
	    "description AS covers, contained, created_at, expires_at, covers AS key, "
	    "(SELECT name FROM names WHERE names.root = grants.root) AS workspace, "
	    "(SELECT home FROM names JOIN workspaces USING (name) WHERE names.root = grants.root) AS home "
	    "FROM grants "
	    "WHERE " GRANT_HOLDS " ORDER BY id",
	    "ii", now.wall_ms, now.steady_ms);

	store_decode_time(rows, "created_at");
	store_decode_time(rows, "expires_at");
	store_decode_bool(rows, "shared");
	store_decode_bool(rows, "worktrees");
	store_decode_bool(rows, "everywhere");
	store_decode_bool(rows, "contained");
	for (size_t i = json_array_size(rows); i-- > 0;) {
		json_t *row = json_array_get(rows, i);

		if (is_revoked(hub, row)) {
			json_array_remove(rows, i);
		} else if (json_get_text(row, "covers") == NULL) {
			char *description = describe_undescribed(row);

			json_object_set_new(row, "covers", json_text(description));
			free(description);
		}
	}
	return rows;
}

json_t *
grants_list(struct hub *hub, struct error *err)
{
	json_t *rows = grants_stored(hub, err), *row;
	size_t index;

	json_array_foreach(rows, index, row) {
		json_object_del(row, "key");
		json_object_del(row, "workspace");
		json_object_del(row, "home");
	}
	return rows;
}

int
grants_revoke(struct hub *hub, const char *id, struct error *err)
{
	json_t *rows = db_query(
	    hub->db, err, "SELECT CAST(id AS TEXT) AS key FROM grants WHERE id = ?", "s", id);
	const char *key = json_get_text(json_array_get(rows, 0), "key");
	int status = -1;

	if (key != NULL) {
		status = revocation_make(hub, REVOCABLE_GRANT, key, err);
		events_publish(hub, &(struct hub_event){ EVENT_GRANTS_CHANGED, "revoked" });
	} else if (rows != NULL) {
		error_set(
		    err, ERR_NOT_FOUND, "there is no grant \"%.100s\"; see `signalbox grants`", id);
	}
	json_decref(rows);
	return status;
}
