#include "hub/audit/query.h"

#include "hub/audit/log.h"
#include "hub/store.h"
#include "lib/text.h"

#define DEFAULT_LIMIT 100
#define MAX_LIMIT 1000
#define MAX_ID 9e15

/* One statement for each index, since SQLite picks an index before it sees the parameters. */
#define SELECT_ENTRIES(indexed)                                                             \
	"SELECT * FROM audit WHERE " indexed " id < ?1 AND (?2 IS NULL OR workspace = ?2) " \
	"AND (?3 IS NULL OR verdict = ?3) AND (?4 IS NULL OR caller = ?4) "                 \
	"AND (?5 IS NULL OR tool = ?5) AND (?6 IS NULL OR outcome = ?6) ORDER BY id DESC LIMIT ?7"

static void
decode(json_t *rows)
{
	store_decode_time(rows, "time");
	store_decode_json(rows, "arguments");
	store_decode_json(rows, "context");
}

json_t *
audit_present(const json_t *entry)
{
	json_t *shown = json_copy((json_t *)entry);
	json_t *rows = json_build("[O]", shown);

	json_object_del(shown, "published");
	decode(rows);
	json_decref(rows);
	return shown;
}

static const char *
filter(const struct exchange *exchange, const char *name)
{
	const char *value = http_query(exchange->http, name);

	return value != NULL && *value != '\0' ? value : NULL;
}

static json_t *
find_entries(const struct exchange *exchange, struct error *err)
{
	const char *workspace = filter(exchange, "workspace"),
		   *verdict = filter(exchange, "verdict");
	bool stopped = text_equal(verdict, "confirm") || text_equal(verdict, "deny");
	const char *sql = SELECT_ENTRIES("");
	double limit = DEFAULT_LIMIT, before = MAX_ID;

	if (exchange_query_number(exchange, "limit", 1, MAX_LIMIT, &limit, err) == -1 ||
	    exchange_query_number(exchange, "before", 0, MAX_ID, &before, err) == -1)
		return NULL;
	if (verdict != NULL && !stopped && !text_equal(verdict, "allow")) {
		error_set(err, ERR_BAD_REQUEST, "\"verdict\" must be allow, confirm or deny");
		return NULL;
	}
	if (stopped)
		sql = SELECT_ENTRIES("verdict != 'allow' AND verdict = ?3 AND");
	else if (workspace != NULL)
		sql = SELECT_ENTRIES("workspace = ?2 AND");
	audit_flush(exchange->hub->audit);
	return db_query(exchange->hub->db, err, sql, "isssssi", (int64_t)before, workspace, verdict,
	    filter(exchange, "caller"), filter(exchange, "tool"), filter(exchange, "outcome"),
	    (int64_t)limit);
}

static void
list_entries(const struct exchange *exchange)
{
	struct error err;
	json_t *rows = find_entries(exchange, &err);

	decode(rows);
	exchange_reply(exchange, rows != NULL ? json_build("{s:o}", "entries", rows) : NULL, &err);
}

const struct route audit_routes[] = {
	{ "GET", "/api/audit", ROLE_OPERATOR, 0, list_entries,
	    "List recorded calls, newest first." },
	{ 0 },
};
