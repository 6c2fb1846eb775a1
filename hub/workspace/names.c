#include "hub/workspace/names.h"

#include "lib/db/db.h"
#include "lib/text.h"

#define MAX_NAMES 50000

/* One path may stand for several folders, on this machine and on those that tokens speak for. */
static const char *
machine_of(const json_t *record)
{
	return json_get_integer(record, "is_local", 0) != 0 ? "" : json_get_text(record, "owner");
}

int
names_check(struct hub *hub, const json_t *record, json_t **kept_for, struct error *err)
{
	const char *name = json_get_text(record, "name"), *root = json_get_text(record, "root");

	if (!json_get_bool(record, "derived", false))
		return 0;
	/* What is in the way: the folder's own name if it has another, and else this name's folder.
	 */
	json_t *rows = db_query(hub->db, err,
	    "SELECT name, iif(machine = ?3, root, NULL) AS root FROM names"
	    " WHERE (name = ?1) != (root = ?2 AND machine = ?3) AND (name = ?1 OR (derived AND root = ?2))"
	    " AND NOT EXISTS (SELECT 1 FROM names WHERE name = ?1 AND root = ?2 AND machine = ?3)"
	    " ORDER BY name = ?1 LIMIT 1",
	    "sss", name, root, machine_of(record));
	const json_t *row = json_array_get(rows, 0);
	int status = rows != NULL ? 0 : -1;
	bool is_holder = text_equal(json_get_text(row, "name"), name);

	if (row != NULL &&
	    !(is_holder && text_equal(json_get_text(row, "root"), json_get_text(record, "gone")))) {
		*kept_for = is_holder ? json_incref(json_object_get(row, "root")) : NULL;
		status = error_set(err, ERR_NAME_TAKEN,
		    "the name \"%s\" is kept for another folder; choose one with --name", name);
	}
	json_decref(rows);
	return status;
}

int
names_assign(struct hub *hub, const json_t *record, struct error *err)
{
	const char *name = json_get_text(record, "name"), *root = json_get_text(record, "root");

	if (root == NULL)
		return db_run(hub->db, err, "DELETE FROM names WHERE name = ?", "s", name);
	if (db_run(hub->db, err, "INSERT OR REPLACE INTO names VALUES (?, ?, ?, ?)", "sssi", name,
		root, machine_of(record), (int64_t)json_get_bool(record, "derived", false)) == -1)
		return -1;
	return db_run(hub->db, err, "DELETE FROM names WHERE rowid <= last_insert_rowid() - ?", "i",
	    (int64_t)MAX_NAMES);
}
