#include "hub/audit/log.h"

#include "hub/core/events.h"
#include "hub/core/store.h"
#include "lib/clock.h"
#include "lib/log.h"
#include "lib/loop.h"
#include "lib/text.h"

#define UPDATE_DELAY_S 0.02
#define RETRY_DELAY_S 2
#define MAX_BACKLOG 1000
#define PRUNE_EVERY_ROWS 100
#define PRUNE_EVERY_S 60
#define PRUNE_BATCH 2000

struct audit_write {
	TAILQ_ENTRY(audit_write) link;
	json_t *entry;
	void (*done)(const struct error *, void *);
	void *arg;
};

TAILQ_HEAD(write_queue, audit_write);

struct audit {
	struct hub *hub;
	int64_t last_id, pruned_at_id;
	double pruned_at_s;
	struct write_queue queue;
	size_t queued;
	bool due, failing;
	struct timer *timer;
};

static bool
has_outcome(const json_t *entry, enum outcome outcome)
{
	return text_equal(json_get_text(entry, "outcome"), outcome_name(outcome));
}

static int
write_entry(struct db *db, const json_t *entry, struct error *err)
{
	/* A call that ran had all else on record before it was sent. */
	if (has_outcome(entry, OUTCOME_DONE))
		return db_run(db, err,
		    "UPDATE audit SET outcome = 'done', error = ?, duration_ms = ? WHERE id = ?",
		    "sii", json_get_text(entry, "error"),
		    (int64_t)json_get_integer(entry, "duration_ms", 0),
		    (int64_t)json_get_integer(entry, "id", 0));
	return db_run(db, err,
	    "INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?, ?, ?, ?, ?, nullif(?, -1)) "
	    "ON CONFLICT (id) DO UPDATE SET command = ?6, context = ?8, verdict = ?9, rule = nullif(?10, 0), "
	    "reason = ?11, answer = ?12, answered_by = ?13, outcome = ?14, error = ?15, "
	    "duration_ms = nullif(?16, -1)",
	    "iisssssssisssssi", (int64_t)json_get_integer(entry, "id", 0),
	    (int64_t)json_get_integer(entry, "time", 0), json_get_text(entry, "caller"),
	    json_get_text(entry, "workspace"), json_get_text(entry, "tool"),
	    json_get_text(entry, "command"), json_get_text(entry, "arguments"),
	    json_get_text(entry, "context"), json_get_text(entry, "verdict"),
	    (int64_t)json_get_integer(entry, "rule", 0), json_get_text(entry, "reason"),
	    json_get_text(entry, "answer"), json_get_text(entry, "answered_by"),
	    json_get_text(entry, "outcome"), json_get_text(entry, "error"),
	    (int64_t)json_get_integer(entry, "duration_ms", -1));
}

/* Up to the first row that stays, but a bounded batch, so that the loop never waits long. */
static void
prune(struct audit *audit)
{
	const struct hub_options *options = audit->hub->options;
	struct error ignored;

	int removed = db_run(audit->hub->db, &ignored,
	    "DELETE FROM audit WHERE id < coalesce((SELECT id FROM audit "
	    "WHERE id < (SELECT min(id) FROM audit) + ?1 AND id > ?2 AND time >= ?3 ORDER BY id LIMIT 1), "
	    "(SELECT min(id) FROM audit) + ?1)",
	    "iii", (int64_t)PRUNE_BATCH, audit->last_id - (int64_t)options->audit_rows,
	    clock_wall_ms() - (int64_t)(options->audit_days * 86400e3));
	if (removed < PRUNE_BATCH) {
		audit->pruned_at_id = audit->last_id;
		audit->pruned_at_s = clock_steady_s();
	}
}

static int
write_batch(struct audit *audit, const struct write_queue *batch, struct error *err)
{
	struct db *db = audit->hub->db;
	const struct audit_write *write;
	int status = db_begin(db, err);

	TAILQ_FOREACH(write, batch, link)
		if (status != -1)
			status = write_entry(db, write->entry, err);
	status = db_end(db, status, err);
	if (status == -1 && !audit->failing)
		log_line("refusing calls, as the audit log cannot be written: %s", err->message);
	if (status == 0 && audit->failing)
		log_line("the audit log can be written again");
	audit->failing = status == -1;
	if (status == 0 &&
	    (audit->last_id - audit->pruned_at_id >= PRUNE_EVERY_ROWS ||
		clock_steady_s() - audit->pruned_at_s > PRUNE_EVERY_S))
		prune(audit);
	return status;
}

static void
enqueue(struct audit *audit, struct audit_write *write, double delay_s)
{
	TAILQ_INSERT_TAIL(&audit->queue, write, link);
	if (!audit->due && (audit->queued == 0 || delay_s == 0))
		timer_start(audit->timer, delay_s);
	audit->due |= delay_s == 0;
	audit->queued++;
}

static void
write_free(struct audit_write *write)
{
	json_decref(write->entry);
	free(write);
}

/* Turns rows of the table, which may be NULL, into entries as the API shows them. */
static json_t *
decode(json_t *rows)
{
	store_decode_time(rows, "time");
	store_decode_json(rows, "arguments");
	store_decode_json(rows, "context");
	return rows;
}

static void
publish(struct audit *audit, json_t *entry)
{
	bool is_open = has_outcome(entry, OUTCOME_PENDING) || has_outcome(entry, OUTCOME_RUNNING);

	if (!events_wanted(audit->hub, EVENT_CALL_RECORDED) ||
	    json_get_bool(entry, "published", false))
		return;
	json_t *rows = decode(json_build("[o]", json_copy(entry)));

	events_publish(audit->hub,
	    &(struct hub_event){ EVENT_CALL_RECORDED,
		is_open ? json_get_text(entry, "outcome") : "ended", json_array_get(rows, 0) });
	json_decref(rows);
	/* An entry that is queued twice ends only once. */
	if (!is_open)
		json_object_set_new(entry, "published", json_true());
}

static void
flush(void *arg)
{
	struct audit *audit = arg;
	struct write_queue batch = TAILQ_HEAD_INITIALIZER(batch);
	struct audit_write *write;
	struct error err;

	if (TAILQ_EMPTY(&audit->queue))
		return;
	TAILQ_CONCAT(&batch, &audit->queue, link);
	timer_stop(audit->timer);
	audit->queued = 0;
	audit->due = false;

	bool written = write_batch(audit, &batch, &err) == 0;
	while ((write = TAILQ_FIRST(&batch)) != NULL) {
		TAILQ_REMOVE(&batch, write, link);
		if (written)
			publish(audit, write->entry);
		if (write->done != NULL) {
			write->done(written ? NULL : &err, write->arg);
		} else if (!written && audit->queued < MAX_BACKLOG) {
			/* How a call ended is kept for when there is room again. */
			enqueue(audit, write, RETRY_DELAY_S);
			continue;
		}
		write_free(write);
	}
}

/* Closes the entries that a crash left open. */
struct audit *
audit_new(struct hub *hub, struct error *err)
{
	if (db_run(hub->db, err,
		"UPDATE audit SET error = 'the hub ended during the call', outcome = "
		"iif(outcome = 'pending', 'not_sent', 'unknown') "
		"WHERE outcome IN ('pending', 'running')",
		"") == -1)
		return NULL;
	json_t *rows = db_query(hub->db, err, "SELECT max(id) AS id FROM audit", "");
	if (rows == NULL)
		return NULL;
	struct audit *audit = xmalloc(sizeof(*audit));

	*audit = (struct audit){ .hub = hub,
		.last_id = json_get_integer(json_array_get(rows, 0), "id", 0),
		.queue = TAILQ_HEAD_INITIALIZER(audit->queue),
		.timer = timer_new(hub->base, flush, audit) };
	json_decref(rows);
	prune(audit);
	return audit;
}

void
audit_free(struct audit *audit)
{
	if (audit == NULL)
		return;
	flush(audit);
	for (struct audit_write *write = TAILQ_FIRST(&audit->queue), *next; write != NULL;
	     write = next) {
		next = TAILQ_NEXT(write, link);
		write_free(write);
	}
	timer_free(audit->timer);
	free(audit);
}

json_t *
audit_entry_new(struct audit *audit)
{
	return json_build(
	    "{s:I, s:I}", "id", (json_int_t)++audit->last_id, "time", (json_int_t)clock_wall_ms());
}

struct audit_write *
audit_commit(
    struct audit *audit, json_t *entry, void (*done)(const struct error *err, void *arg), void *arg)
{
	struct audit_write *write = xmalloc(sizeof(*write));

	*write = (struct audit_write){ .entry = json_incref(entry), .done = done, .arg = arg };
	enqueue(audit, write, done != NULL ? 0 : UPDATE_DELAY_S);
	return write;
}

void
audit_cancel(struct audit_write *write)
{
	if (write != NULL)
		write->done = NULL;
}

void
audit_update(struct audit *audit, json_t *entry)
{
	audit_commit(audit, entry, NULL, NULL);
}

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
	flush(hub->audit);
	return decode(db_query(hub->db, err, sql, "isssssi", filter->before, filter->workspace,
	    verdict, filter->caller, filter->tool, filter->outcome, filter->limit));
}

json_t *
audit_count_by_rule(struct hub *hub, const char *backend, int64_t calls, struct error *err)
{
	flush(hub->audit);
	return db_query(hub->db, err,
	    "SELECT rule, verdict, reason, json_extract(context, '$.policy_verdict') AS by_policy, "
	    "count(*) AS hits FROM audit WHERE id > (SELECT max(id) FROM audit) - ?1 "
	    "AND rule IS NOT NULL AND ifnull(json_extract(context, '$.backend'), ?2) IS ?2 "
	    "GROUP BY 1, 2, 3, 4",
	    "is", calls, backend);
}
