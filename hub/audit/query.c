#include "hub/audit/query.h"

#include "hub/audit/log.h"
#include "hub/core/store.h"
#include "lib/clock.h"
#include "lib/os/task.h"
#include "lib/text.h"

#define MAX_QUERIES 32
#define SLICE_IDS 20000
#define PAGE_BYTES MIB(4)
#define PAGE_TIME_S 10

struct audit_reader {
	struct db *db; /* the thread's */
	struct task_queue *tasks;
	size_t count;
};

struct audit_query {
	struct audit_reader *reader;
	audit_query_done *done; /* NULL once cancelled */
	void *arg;

	/* The thread's, while a task runs. */
	void (*work)(void *query);
	json_t *filter, *result;
	int64_t before, limit; /* of what is still to be read */
	size_t bytes;
	double deadline_s;
	bool ended, failed;
	struct error err;
};

struct audit_reader *
audit_reader_new(struct hub *hub, struct error *err)
{
	struct db *db = db_open_reader(hub->db, err);

	if (db == NULL)
		return NULL;
	struct audit_reader *reader = xmalloc(sizeof(*reader));

	*reader = (struct audit_reader){ db, task_queue_new(hub->base) };
	return reader;
}

void
audit_reader_free(struct audit_reader *reader)
{
	if (reader == NULL)
		return;
	task_queue_free(reader->tasks);
	db_close(reader->db);
	free(reader);
}

static void
on_worked(void *arg)
{
	struct audit_query *query = arg;

	if (query->done != NULL && !query->ended && !query->failed) {
		task_add(query->reader->tasks, query->work, on_worked, query);
		return;
	}
	if (query->done != NULL)
		query->done(query->failed ? NULL : query->result,
		    query->failed ? &query->err : NULL, query->arg);
	query->reader->count--;
	json_decref(query->filter);
	json_decref(query->result);
	free(query);
}

static struct audit_query *
start(struct hub *hub, const struct audit_query *wanted_take, struct error *err)
{
	struct audit_reader *reader = hub->audit_reader;

	if (reader->count == MAX_QUERIES) {
		error_set(err, ERR_BUSY,
		    "%d queries of the audit log are under way; try again shortly", MAX_QUERIES);
		json_decref(wanted_take->filter);
		json_decref(wanted_take->result);
		return NULL;
	}
	struct audit_query *query = xmalloc(sizeof(*query));

	*query = *wanted_take;
	query->reader = reader;
	query->deadline_s = clock_steady_s() + PAGE_TIME_S;
	reader->count++;
	audit_flush(hub->audit);
	task_add(reader->tasks, query->work, on_worked, query);
	return query;
}

void
audit_query_cancel(struct audit_query *query)
{
	query->done = NULL;
}

static bool
is_full(const struct audit_query *query)
{
	return query->limit == 0 || query->bytes >= PAGE_BYTES;
}

static bool
take_entry(json_t *row, void *arg)
{
	struct audit_query *query = arg;

	query->before = json_get_integer(row, "id", 0);
	query->bytes += json_format_length(row);
	query->limit--;
	json_array_append(json_object_get(query->result, "entries"), row);
	return !is_full(query);
}

/* One statement for each index, since SQLite picks an index before it sees the parameters. */
#define SELECT_ENTRIES(indexed)                                                \
	"SELECT * FROM audit WHERE " indexed " id < ?1 AND id >= ?7 "          \
	"AND (?2 IS NULL OR workspace = ?2) AND (?3 IS NULL OR verdict = ?3) " \
	"AND (?4 IS NULL OR caller = ?4) AND (?5 IS NULL OR tool = ?5) "       \
	"AND (?6 IS NULL OR outcome = ?6) AND (?8 IS NULL OR client = ?8) "    \
	"AND (?9 IS NULL OR session = ?9) ORDER BY id DESC"

static void
read_slice(struct audit_query *query, int64_t from)
{
	const json_t *filter = query->filter;
	const char *verdict = json_get_text(filter, "verdict"), *sql = SELECT_ENTRIES("");
	const char *workspace = json_get_text(filter, "workspace");

	if (verdict != NULL && !text_equal(verdict, "allow"))
		sql = SELECT_ENTRIES("verdict != 'allow' AND verdict = ?3 AND");
	else if (workspace != NULL)
		sql = SELECT_ENTRIES("workspace = ?2 AND");
	query->failed =
	    db_each(query->reader->db, &query->err, take_entry, query, sql, "isssssiss",
		query->before, workspace, verdict, json_get_text(filter, "caller"),
		json_get_text(filter, "tool"), json_get_text(filter, "outcome"), from,
		json_get_text(filter, "client"), json_get_text(filter, "session")) == -1;
	if (!is_full(query))
		query->before = from;
}

static void
find_entries(void *arg)
{
	struct audit_query *query = arg;
	json_t *rows = db_query(query->reader->db, &query->err,
	    "SELECT max(id) AS id FROM audit WHERE id < ?", "i", query->before);
	int64_t newest = json_get_integer(json_array_get(rows, 0), "id", 0);

	query->failed = rows == NULL;
	json_decref(rows);
	query->ended = newest == 0 || is_full(query) || clock_steady_s() > query->deadline_s;
	if (!query->ended) {
		read_slice(query, newest - SLICE_IDS);
		return;
	}
	audit_decode(json_object_get(query->result, "entries"));
	if (newest != 0)
		json_object_set_new(query->result, "next_before", json_integer(query->before));
}

struct audit_query *
audit_query_entries(struct hub *hub, json_t *filter_take, int64_t before, int64_t limit,
    audit_query_done *done, void *arg, struct error *err)
{
	const char *verdict = json_get_text(filter_take, "verdict");

	if (verdict != NULL && !text_equal(verdict, "allow") && !text_equal(verdict, "confirm") &&
	    !text_equal(verdict, "deny")) {
		error_set(err, ERR_BAD_REQUEST, "\"verdict\" must be allow, confirm or deny");
		json_decref(filter_take);
		return NULL;
	}
	return start(hub,
	    &(struct audit_query){ .done = done,
		.arg = arg,
		.work = find_entries,
		.filter = filter_take,
		.result = json_build("{s:[]}", "entries"),
		.before = before,
		.limit = limit },
	    err);
}

static void
count_rules(void *arg)
{
	struct audit_query *query = arg;

	query->result = db_query(query->reader->db, &query->err,
	    "SELECT rule, verdict, reason, json_extract(context, '$.policy_verdict') AS by_policy, "
	    "json_extract(context, '$.rule_file') AS file, json_extract(context, '$.rule_line') AS line, "
	    "count(*) AS hits FROM audit WHERE id > (SELECT max(id) FROM audit) - ?1 "
	    "AND rule IS NOT NULL AND ifnull(json_extract(context, '$.backend'), ?2) IS ?2 "
	    "GROUP BY 1, 2, 3, 4, 5, 6",
	    "is", query->limit, json_get_text(query->filter, "backend"));
	query->failed = query->result == NULL;
	query->ended = true;
}

struct audit_query *
audit_query_rules(struct hub *hub, const char *backend, int64_t calls, audit_query_done *done,
    void *arg, struct error *err)
{
	return start(hub,
	    &(struct audit_query){ .done = done,
		.arg = arg,
		.work = count_rules,
		.filter = json_build("{s:o}", "backend", json_text(backend)),
		.limit = calls },
	    err);
}
