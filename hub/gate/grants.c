#include "hub/gate/grants.h"

#include <string.h>

#include "hub/audit/redact.h"
#include "hub/core/events.h"
#include "hub/core/store.h"
#include "lib/clock.h"
#include "lib/secret.h"
#include "lib/text.h"

/* An exact grant is stored as a hash, since the part may hold a secret or a long here-document. */
long long
grants_find(struct hub *hub, const char *caller, const char *root, const struct judged_part *part)
{
	struct error ignored;

	if (part->grant_key == NULL && part->words == NULL)
		return 0;
	json_t *rows = db_query(hub->db, &ignored,
	    "SELECT id FROM grants WHERE caller = ?1 AND root = ?2 AND kind = 'exact' AND covers = ?3 UNION ALL "
	    "SELECT id FROM grants WHERE caller = ?1 AND root = ?2 AND kind = 'prefix' "
	    "AND substr(?4 || ' ', 1, length(covers) + 1) = covers || ' ' LIMIT 1",
	    "ssss", caller, root,
	    part->grant_key != NULL ? secret_digest(part->grant_key).text : NULL, part->words);
	long long id = json_get_integer(json_array_get(rows, 0), "id", 0);

	json_decref(rows);
	return id;
}

static bool
prefix_covers(const char *prefix, const struct judged_part *part)
{
	return prefix != NULL && *prefix != '\0' && text_starts_with_words(part->words, prefix);
}

static int
insert(struct hub *hub, const char *caller, const char *root, const char *kind, const char *covers,
    const char *shown, struct error *err)
{
	json_t *command = redact_secrets(shown, utf8_cut(shown, strlen(shown), KIB(4)));
	int status = db_run(hub->db, err,
	    "INSERT OR IGNORE INTO grants (caller, root, kind, covers, command, created_at) VALUES (?, ?, ?, ?, ?, ?)",
	    "sssssi", caller, root, kind, covers, json_string_value(command), clock_wall_ms());

	json_decref(command);
	return status;
}

int
grants_add(struct hub *hub, const char *caller, const char *root, const struct judgement *judgement,
    const char *prefix, struct error *err)
{
	bool widened = false;
	int forgotten = 0;
	int status = db_begin(hub->db, err);

	for (size_t i = 0; i < judgement->part_count && status != -1; i++) {
		const struct judged_part *part = &judgement->parts[i];

		if (part->verdict != VERDICT_CONFIRM)
			continue;
		if (prefix_covers(prefix, part)) {
			status = insert(hub, caller, root, "prefix", prefix, prefix, err);
			widened = true;
		} else if (part->grant_key != NULL) {
			status = insert(hub, caller, root, "exact",
			    secret_digest(part->grant_key).text, part->command, err);
		} else {
			forgotten++;
		}
	}
	if (status != -1 && prefix != NULL && !widened)
		status = error_set(err, ERR_BAD_REQUEST,
		    "\"%.200s\" is not the first words of a part that a prefix can cover (one that asks because of a path, a redirection or a variable cannot be widened); the approval is still pending",
		    prefix);
	if (db_end(hub->db, status, err) == -1)
		return -1;
	events_publish(hub, &(struct hub_event){ EVENT_GRANTS_CHANGED, "added" });
	return forgotten;
}

json_t *
grants_list(struct hub *hub, struct error *err)
{
	json_t *rows = db_query(hub->db, err,
	    "SELECT id, caller, root, kind, command, created_at FROM grants ORDER BY id", "");

	store_decode_time(rows, "created_at");
	return rows;
}

int
grants_revoke(struct hub *hub, const char *id, struct error *err)
{
	int removed = db_run(hub->db, err, "DELETE FROM grants WHERE id = ?", "s", id);

	if (removed == 0)
		error_set(
		    err, ERR_NOT_FOUND, "there is no grant \"%.100s\"; see `signalbox grants`", id);
	if (removed < 1)
		return -1;
	events_publish(hub, &(struct hub_event){ EVENT_GRANTS_CHANGED, "revoked" });
	return 0;
}
