#include "hub/audit/log.h"

#include "hub/core/events.h"
#include "hub/core/store.h"
#include "lib/clock.h"
#include "lib/log.h"
#include "lib/loop.h"
#include "lib/os/task.h"
#include "lib/text.h"
#include "protocol/retention.h"

#define UPDATE_DELAY_S 0.02
#define RETRY_DELAY_S 2
#define MAX_BACKLOG 1000
#define PRUNE_EVERY_ROWS 100
#define PRUNE_EVERY_S 60
#define PRUNE_BATCH 2000

/* Members of an entry that are not columns. */
#define PUBLISHED "published"
#define UNWRITTEN "unwritten" /* its row is missing, or lacks more than the outcome */

struct audit_write {
	TAILQ_ENTRY(audit_write) link;
	json_t *entry; /* NULL if it only waits for the disk */
	void (*done)(const struct error *, void *);
	void *arg;
};

TAILQ_HEAD(write_queue, audit_write);

/* Writes that are committed, and wait for the disk. */
struct sync {
	struct audit *audit;
	struct write_queue writes;
	int status;
	struct error err;
};

struct audit {
	struct hub *hub;
	int64_t last_id, pruned_at_id;
	double pruned_at_s;
	struct write_queue queue;
	size_t queued;
	bool due, failing;
	struct timer *timer;
	struct task_queue *syncs;
	struct sync *next_sync; /* it starts when the one under way has ended */
	bool syncing;
	struct retention *retention;
};

static bool
has_outcome(const json_t *entry, enum outcome outcome)
{
	return text_equal(json_get_text(entry, "outcome"), outcome_name(outcome));
}

static int
write_entry(struct db *db, json_t *entry, struct error *err)
{
	json_t *arguments = json_object_get(entry, AUDIT_ARGUMENTS_IF_DONE);

	if (arguments != NULL && has_outcome(entry, OUTCOME_DONE)) {
		json_object_set(entry, "arguments", arguments);
		json_object_set_new(entry, UNWRITTEN, json_true());
	}
	/* A call that ran had all else on record before it was sent. */
	if (has_outcome(entry, OUTCOME_DONE) && json_object_get(entry, UNWRITTEN) == NULL)
		return db_run(db, err,
		    "UPDATE audit SET outcome = 'done', error = ?, duration_ms = ?, exit_code = nullif(?, -1), contained = ? WHERE id = ?",
		    "siiii", json_get_text(entry, "error"),
		    (int64_t)json_get_integer(entry, "duration_ms", 0),
		    (int64_t)json_get_integer(entry, "exit_code", -1),
		    (int64_t)json_get_integer(entry, "contained", 0),
		    (int64_t)json_get_integer(entry, "id", 0));
	return db_run(db, err,
	    "INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?, ?, ?, ?, ?, nullif(?, -1), ?, ?, ?, ?, nullif(?, -1)) "
	    "ON CONFLICT (id) DO UPDATE SET command = ?6, arguments = ?7, context = ?8, verdict = ?9, rule = nullif(?10, 0), "
	    "reason = ?11, answer = ?12, answered_by = ?13, outcome = ?14, error = ?15, "
	    "duration_ms = nullif(?16, -1), contained = ?17, answer_reason = ?18, session = ?20, "
	    "exit_code = nullif(?21, -1)",
	    "iisssssssisssssiisssi", (int64_t)json_get_integer(entry, "id", 0),
	    (int64_t)json_get_integer(entry, "time", 0), json_get_text(entry, "caller"),
	    json_get_text(entry, "workspace"), json_get_text(entry, "tool"),
	    json_get_text(entry, "command"), json_get_text(entry, "arguments"),
	    json_get_text(entry, "context"), json_get_text(entry, "verdict"),
	    (int64_t)json_get_integer(entry, "rule", 0), json_get_text(entry, "reason"),
	    json_get_text(entry, "answer"), json_get_text(entry, "answered_by"),
	    json_get_text(entry, "outcome"), json_get_text(entry, "error"),
	    (int64_t)json_get_integer(entry, "duration_ms", -1),
	    (int64_t)json_get_integer(entry, "contained", 0), json_get_text(entry, "answer_reason"),
	    json_get_text(entry, "client"), json_get_text(entry, "session"),
	    (int64_t)json_get_integer(entry, "exit_code", -1));
}

/*
 * Up to the first row that stays, but a bounded batch, so that the loop never waits long. A row
 * with a time in the future says nothing about those after it.
 */
static void
prune(struct audit *audit)
{
	const struct hub_options *options = audit->hub->options;
	struct error ignored;

	int removed = db_run(audit->hub->db, &ignored,
	    "WITH batch (bound) AS (SELECT min(id) + ?1 FROM audit) "
	    "DELETE FROM audit WHERE id <= (SELECT id FROM audit WHERE (id <= ?2 OR time < ?3) "
	    "AND id < coalesce((SELECT id FROM audit WHERE id < (SELECT bound FROM batch) AND id > ?2 "
	    "AND time BETWEEN ?3 AND ?4 ORDER BY id LIMIT 1), (SELECT bound FROM batch)) "
	    "ORDER BY id DESC LIMIT 1)",
	    "iiii", (int64_t)PRUNE_BATCH, audit->last_id - (int64_t)options->audit_rows,
	    retention_cutoff_ms(
		options->state_dir, (int64_t)(options->audit_days * RETENTION_DAY_MS)),
	    clock_wall_ms());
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
		if (status != -1 && write->entry != NULL)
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

json_t *
audit_decode(json_t *rows)
{
	store_decode_time(rows, "time");
	store_decode_bool(rows, "contained");
	store_decode_json(rows, "arguments");
	store_decode_json(rows, "context");
	return rows;
}

static void
publish(struct audit *audit, json_t *entry)
{
	bool is_open = has_outcome(entry, OUTCOME_PENDING) || has_outcome(entry, OUTCOME_RUNNING);

	if (!events_wanted(audit->hub, EVENT_CALL_RECORDED) ||
	    json_get_bool(entry, PUBLISHED, false))
		return;
	json_t *rows = audit_decode(json_build("[o]", json_copy(entry)));

	json_object_del(json_array_get(rows, 0), AUDIT_ARGUMENTS_IF_DONE);
	events_publish(audit->hub,
	    &(struct hub_event){ EVENT_CALL_RECORDED,
		is_open ? json_get_text(entry, "outcome") : "ended", json_array_get(rows, 0) });
	json_decref(rows);
	/* An entry that is queued twice ends only once. One that awaits a retry has no duration. */
	if (!is_open && json_object_get(entry, "duration_ms") != NULL)
		json_object_set_new(entry, PUBLISHED, json_true());
}

static void start_sync(struct audit *audit);

static void
sync_database(void *arg)
{
	struct sync *sync = arg;

	sync->status = db_sync(sync->audit->hub->db, &sync->err);
}

static void
on_synced(void *arg)
{
	struct sync *sync = arg;

	if (sync->status == -1)
		log_line("%s", sync->err.message);
	for (struct audit_write *write = TAILQ_FIRST(&sync->writes), *next; write != NULL;
	     write = next) {
		next = TAILQ_NEXT(write, link);
		if (write->done != NULL)
			write->done(sync->status == -1 ? &sync->err : NULL, write->arg);
		write_free(write);
	}
	sync->audit->syncing = false;
	start_sync(sync->audit);
	free(sync);
}

static void
start_sync(struct audit *audit)
{
	if (audit->syncing || audit->next_sync == NULL)
		return;
	task_add(audit->syncs, sync_database, on_synced, audit->next_sync);
	audit->next_sync = NULL;
	audit->syncing = true;
}

static void
await_sync(struct audit *audit, struct audit_write *write)
{
	if (audit->next_sync == NULL) {
		audit->next_sync = xcalloc(1, sizeof(*audit->next_sync));
		audit->next_sync->audit = audit;
		TAILQ_INIT(&audit->next_sync->writes);
	}
	TAILQ_INSERT_TAIL(&audit->next_sync->writes, write, link);
}

/* `err` is NULL if the write was committed. */
static void
settle(struct audit *audit, struct audit_write *write, const struct error *err)
{
	json_t *entry = write->entry;

	if (entry != NULL && err != NULL) {
		json_object_set_new(entry, UNWRITTEN, json_true());
	} else if (entry != NULL) {
		json_object_del(entry, UNWRITTEN);
		publish(audit, entry);
	}
	if (entry == NULL ||
	    (err == NULL && write->done != NULL && json_get_text(entry, "answer") != NULL)) {
		await_sync(audit, write);
	} else if (err != NULL && write->done == NULL && audit->queued < MAX_BACKLOG) {
		/* How a call ended is kept for when it can be written again. */
		enqueue(audit, write, RETRY_DELAY_S);
	} else {
		if (write->done != NULL)
			write->done(err, write->arg);
		write_free(write);
	}
}

void
audit_flush(struct audit *audit)
{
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
		settle(audit, write, written ? NULL : &err);
	}
	start_sync(audit);
}

static void
on_due(void *audit)
{
	audit_flush(audit);
}

/* An entry that a crash left pending may have run too: a power cut loses the last commits. */
struct audit *
audit_new(struct hub *hub, struct error *err)
{
	if (db_run(hub->db, err,
		"UPDATE audit SET error = 'the hub ended during the call', outcome = 'unknown' "
		"WHERE outcome IN ('pending', 'running')",
		"") == -1)
		return NULL;
	json_t *rows =
	    db_query(hub->db, err, "SELECT id, time FROM audit ORDER BY id DESC LIMIT 1", "");
	if (rows == NULL)
		return NULL;
	const json_t *last = json_array_get(rows, 0);
	struct audit *audit = xmalloc(sizeof(*audit));

	*audit = (struct audit){ .hub = hub,
		.last_id = json_get_integer(last, "id", 0),
		.queue = TAILQ_HEAD_INITIALIZER(audit->queue),
		.timer = timer_new(hub->base, on_due, audit),
		.syncs = task_queue_new(hub->base),
		.retention = retention_new(
		    hub->base, hub->options->state_dir, json_get_integer(last, "time", 0)) };
	prune(audit);
	json_decref(rows);
	return audit;
}

void
audit_free(struct audit *audit)
{
	if (audit == NULL)
		return;
	audit_flush(audit);
	task_queue_free(audit->syncs);
	retention_free(audit->retention);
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
	int64_t now_ms = clock_wall_ms();

	retention_note(audit->retention, now_ms);
	return json_build(
	    "{s:I, s:I}", "id", (json_int_t)++audit->last_id, "time", (json_int_t)now_ms);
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

int
audit_add_exit_code(struct audit *audit, int64_t id, int64_t exit_code, struct error *err)
{
	/* The entry's own last write would take it away again. */
	audit_flush(audit);
	return db_run(audit->hub->db, err,
	    "UPDATE audit SET exit_code = ? WHERE id = ? AND exit_code IS NULL", "ii", exit_code,
	    id);
}

struct audit_write *
audit_sync(struct audit *audit, void (*done)(const struct error *err, void *arg), void *arg)
{
	return audit_commit(audit, NULL, done, arg);
}
