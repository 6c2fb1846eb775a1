#include "hub/audit/query.h"

#include "hub/audit/log.h"
#include "lib/db/db.h"
#include "lib/text.h"

/* One statement for each index, since SQLite picks an index before it sees the parameters. */
#define SELECT_ENTRIES(indexed)                                                             \
	"SELECT * FROM audit WHERE " indexed " id < ?1 AND (?2 IS NULL OR workspace = ?2) " \
	"AND (?3 IS NULL OR verdict = ?3) AND (?4 IS NULL OR caller = ?4) "                 \
	"AND (?5 IS NULL OR tool = ?5) AND (?6 IS NULL OR outcome = ?6) ORDER BY id DESC LIMIT ?7"

json_t *
audit_query(struct hub *hub, const struct audit_filter *filter, struct error *err)
{
	const char *verdict = filter->verdict, *sql = SELECT_ENTRIES("");
	bool stopped = text_equal(verdict, "confirm") || text_equal(verdict, "deny");

	if (verdict != NULL && !stopped && !text_equal(verdict, "allow")) {
		error_set(err, ERR_BAD_REQUEST, "\"verdict\" must be allow, confirm or deny");
		return NULL;
	}
	if (stopped)
		sql = SELECT_ENTRIES("verdict != 'allow' AND verdict = ?3 AND");
	else if (filter->workspace != NULL)
		sql = SELECT_ENTRIES("workspace = ?2 AND");
	audit_flush(hub->audit);
	return audit_decode(
	    db_query(hub->db, err, sql, "isssssi", filter->before, filter->workspace, verdict,
		filter->caller, filter->tool, filter->outcome, filter->limit));
}

json_t *
audit_count_by_rule(struct hub *hub, const char *backend, int64_t calls, struct error *err)
{
	audit_flush(hub->audit);
	return db_query(hub->db, err,
	    "SELECT rule, verdict, reason, json_extract(context, '$.policy_verdict') AS by_policy, "
	    "count(*) AS hits FROM audit WHERE id > (SELECT max(id) FROM audit) - ?1 "
	    "AND rule IS NOT NULL AND ifnull(json_extract(context, '$.backend'), ?2) IS ?2 "
	    "GROUP BY 1, 2, 3, 4",
	    "is", calls, backend);
}
