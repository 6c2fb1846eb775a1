#include "hub/proxy/session_owner.h"

#include "lib/db/db.h"
#include "lib/secret.h"

#define MAX_SESSIONS 10000

void
session_owner_note(struct hub *hub, const struct caller *who, const char *session)
{
	struct error ignored;

	if (!who->has_token ||
	    db_run(hub->db, &ignored, "REPLACE INTO backend_sessions VALUES (?, ?, ?)", "sss",
		secret_digest(session).text, who->name, who->serial) == -1)
		return;
	db_run(hub->db, &ignored,
	    "DELETE FROM backend_sessions WHERE rowid <= last_insert_rowid() - ?", "i",
	    (int64_t)MAX_SESSIONS);
}

int
session_owner_check(
    struct hub *hub, const struct caller *who, const char *session, struct error *err)
{
	if (session == NULL || who->serial[0] == '\0')
		return 0;
	json_t *rows = db_query(hub->db, err,
	    "SELECT 1 FROM backend_sessions WHERE digest = ? AND caller = ? AND serial != ?", "sss",
	    secret_digest(session).text, who->name, who->serial);
	int status = rows != NULL ? 0 : -1;

	if (json_array_size(rows) > 0)
		status = error_set(err, ERR_NOT_FOUND,
		    "that session belongs to a token that was revoked; connect again");
	json_decref(rows);
	return status;
}
