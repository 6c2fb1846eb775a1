#include "agent/undo/track.h"

#include <string.h>

#include "agent/terminal/table.h"
#include "agent/tools/common.h"
#include "agent/undo/queue.h"
#include "agent/undo/step.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/facts.h"
#include "protocol/tools/catalog.h"

/* A call that only hands a terminal a command or keys waits this long for the command to end. */
#define GRACE_S 0.25
#define GRACE_POLL_S 0.01

#define TOO_LATE "the turn that made this call has ended, so it did not run"

struct tracked_job {
	LIST_ENTRY(tracked_job) link;
	struct agent *agent;
	struct job *job; /* NULL once it is abandoned */
	json_t *arguments, *answer;
	json_t *record; /* its entry in undo->open */
	char *owner;
	char *path, *stamp; /* of a file tool's file */
	bool was_disturbed; /* that changed between its copy and the write */
	int64_t step;
	struct timer *grace;
	double grace_ends_s;
};

static void
tracked_free(struct tracked_job *tracked)
{
	LIST_REMOVE(tracked, link);
	timer_free(tracked->grace);
	json_decref(tracked->arguments);
	json_decref(tracked->answer);
	json_decref(tracked->record);
	free(tracked->owner);
	free(tracked->path);
	free(tracked->stamp);
	free(tracked);
}

static bool
is_open(const struct tracked_job *tracked)
{
	return json_object_get(tracked->agent->undo->open, tracked->owner) == tracked->record;
}

/* An empty cause is one that the owner has heard already. */
static void
note_failure(json_t *record, const char *cause)
{
	if (*json_get_or_empty(record, "failure") == '\0')
		json_object_set_new(record, "failure",
		    json_text(json_get_bool(record, "skips_commands", false) ? "" : cause));
}

static void
enqueue(struct tracked_job *tracked, json_t *(*run)(struct work *, struct error *), undo_done *done)
{
	const struct undo_request request = { run, .owner = tracked->owner,
		.number = undo_row_field(tracked->record, "number"), .step = tracked->step,
		.path = tracked->path, .stamp = tracked->stamp };

	undo_enqueue(tracked->agent, &request, done, tracked);
}

static void
on_abandoned(void *tracked)
{
	((struct tracked_job *)tracked)->job = NULL;
}

static void
on_closed(json_t *result UNUSED, const struct error *err, void *arg)
{
	struct tracked_job *tracked = arg;

	if (err != NULL)
		note_failure(tracked->record, err->message);
	if (tracked->job != NULL)
		job_answer(tracked->job, json_incref(tracked->answer));
	tracked_free(tracked);
}

static const struct terminal *
busy_terminal(struct agent *agent, const json_t *arguments)
{
	struct error ignored;
	const struct terminal *terminal = terminals_find(agent->terminals, arguments, &ignored);

	return terminal != NULL && terminal_is_busy(terminal) ? terminal : NULL;
}

/* The record's end closes the steps that it still has. */
static void
close_step(void *arg)
{
	struct tracked_job *tracked = arg;

	if (!is_open(tracked))
		on_closed(NULL, NULL, tracked);
	else if (clock_steady_s() < tracked->grace_ends_s &&
	    busy_terminal(tracked->agent, tracked->arguments) != NULL)
		timer_start(tracked->grace, GRACE_POLL_S);
	else
		enqueue(tracked, step_close, on_closed);
}

static void
remember_command(struct agent *agent, const char *owner, const json_t *arguments)
{
	json_t *terminals = agent->undo->terminals, *entry;
	struct error ignored;
	const char *id;
	void *next;

	json_object_foreach_safe(terminals, next, id, entry)
		if (terminals_find(agent->terminals, entry, &ignored) == NULL)
			json_object_del(terminals, id);
	id = json_get_or_empty(arguments, "terminal_id");
	json_object_set_new(terminals, id,
	    json_build("{s:s, s:s, s:s}", "terminal_id", id, "owner", owner, "command",
		json_get_or_empty(arguments, "command")));
}

static bool
did_nothing(const struct tracked_job *tracked)
{
	const json_t *answer = tracked->answer;

	if (answer == NULL)
		return tracked->path != NULL; /* a file tool answers as soon as it has written */
	if (json_object_get(answer, "result") != NULL)
		return false;
	return tracked->path != NULL || json_object_get(answer, "facts") != NULL ||
	    !json_get_bool(answer, "ran", true);
}

static void
on_ended(void *arg, json_t *answer_take)
{
	struct tracked_job *tracked = arg;

	tracked->answer = answer_take;
	if (answer_take == NULL)
		tracked->job = NULL;
	if (tracked->job != NULL)
		job_on_abandoned(tracked->job, on_abandoned, tracked);
	if (did_nothing(tracked)) {
		enqueue(tracked, step_discard, on_closed);
		return;
	}
	if (tracked->path != NULL && !tracked->was_disturbed) {
		free(tracked->stamp);
		tracked->stamp = step_stamp(tracked->agent, tracked->path);
	}
	bool has_terminal = json_object_get(tracked->arguments, "terminal_id") != NULL;
	if (has_terminal && json_object_get(tracked->arguments, "command") != NULL)
		remember_command(tracked->agent, tracked->owner, tracked->arguments);
	if (has_terminal && json_get_number(tracked->arguments, "wait", 0) == 0) {
		tracked->grace = timer_new(tracked->agent->base, close_step, tracked);
		tracked->grace_ends_s = clock_steady_s() + GRACE_S;
	}
	close_step(tracked);
}

/* Whether the job would replace bytes that the file has now. */
static bool
would_lose(const struct tracked_job *tracked)
{
	const json_t *content = json_object_get(tracked->arguments, "content");
	struct buf old = { 0 };
	struct error ignored;
	struct stat status;

	if (tracked->path == NULL || json_get_bool(tracked->arguments, "append", false))
		return false;

	char *path = path_join(tracked->agent->root, tracked->path);
	bool loses = lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
	    (json_string_length(content) != (size_t)status.st_size ||
		file_read(path, (size_t)status.st_size, &old, &ignored) == -1 ||
		memcmp(buf_text(&old), json_string_value(content), old.length) != 0);
	buf_free(&old);
	free(path);
	return loses;
}

static void
go_on_without_step(struct tracked_job *tracked, const struct error *err)
{
	if (would_lose(tracked) &&
	    !json_get_bool(job_message(tracked->job), "needs_no_copy", false)) {
		job_answer(tracked->job,
		    json_build("{s:{s:o}}", "facts", FACT_NO_COPY, json_text(err->message)));
		return;
	}
	char *cause =
	    xasprintf("%s: %s", tracked->path != NULL ? tracked->path : "a command", err->message);

	note_failure(tracked->record, cause);
	free(cause);
	job_resume(tracked->job, NULL, NULL);
}

static void
refuse(struct job *job, const char *why)
{
	struct error err;

	error_set(&err, ERR_CONFLICT, "%s", why);
	job_refuse(job, &err);
}

/* The file may have changed while its copy was saved, or while the tool waited for its lock. */
static bool
may_run(void *arg)
{
	struct tracked_job *tracked = arg;

	if (tracked->path == NULL)
		return true;

	char *stamp = step_stamp(tracked->agent, tracked->path);
	tracked->was_disturbed = !text_equal(stamp, tracked->stamp);
	free(stamp);
	if (!tracked->was_disturbed || !would_lose(tracked))
		return true;
	refuse(tracked->job, "the file changed just now, so it was not written; read it again");
	return false;
}

static void
on_opened(json_t *result, const struct error *err, void *arg)
{
	static const struct job_holder holder = { may_run, on_ended };
	struct tracked_job *tracked = arg;

	tracked->step = json_integer_value(result);
	if (tracked->job != NULL) {
		if (!is_open(tracked)) {
			refuse(tracked->job, TOO_LATE);
		} else if (err != NULL) {
			go_on_without_step(tracked, err);
		} else {
			job_resume(tracked->job, &holder, tracked);
			return;
		}
	}
	if (err == NULL)
		enqueue(tracked, step_discard, NULL);
	tracked_free(tracked);
}

/* The file that a file tool writes, relative; NULL if undo does not reach it. */
static char *
written_path(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct error ignored;
	char *real = tools_open_path(agent, job, json_get_or_empty(arguments, "path"), &ignored),
	     *path = NULL;

	if (real != NULL && path_is_within(real, agent->root) && !text_equal(real, agent->root))
		path = xstrdup(real + strlen(agent->root) + (agent->root[1] != '\0'));
	free(real);
	return path;
}

/* Whether the terminal is busy with a command of the owner's that can write. */
static bool
is_own_command(struct agent *agent, const char *owner, const json_t *arguments)
{
	const struct terminal *terminal = busy_terminal(agent, arguments);
	const json_t *entry =
	    terminal != NULL ? json_object_get(agent->undo->terminals, terminal->id) : NULL;

	return entry != NULL && text_equal(json_get_text(entry, "owner"), owner) &&
	    text_equal(json_get_text(entry, "command"), terminal->command);
}

static bool
waits_for_writer(
    struct agent *agent, const json_t *message, const struct tool *tool, const json_t *arguments)
{
	const char *owner = json_get_text(message, "session");

	if ((tool->traits & TOOL_RUNS_CODE) != 0)
		return !json_get_bool(message, "reads_only", false);
	if (tool_param(tool, PARAM_TERMINAL) != NULL)
		return (tool_param(tool, PARAM_KEYS) != NULL ||
			   json_get_number(arguments, "wait", 0) > 0) &&
		    is_own_command(agent, owner, arguments);
	return text_equal(tool->name, "workspace_call");
}

bool
track_job(struct agent *agent, struct job *job, const json_t *arguments)
{
	const json_t *message = job_message(job);
	const char *owner = json_get_text(message, "session");

	if (owner == NULL)
		return false;

	const struct tool *tool = catalog_find(json_get_text(message, "tool"));
	json_t *record = json_object_get(agent->undo->open, owner);
	char *path = tool_has_chat_trait(tool, CHAT_CHANGES_ONE_FILE)
	    ? written_path(agent, job, arguments)
	    : NULL;

	if (path == NULL && !waits_for_writer(agent, message, tool, arguments))
		return false;
	if (path == NULL && json_get_bool(record, "skips_commands", false)) {
		note_failure(record, "");
		return false;
	}
	if (record == NULL)
		refuse(job, TOO_LATE);
	if (record == NULL || !job_may_act(job)) {
		free(path);
		return true;
	}
	struct tracked_job *tracked = xmalloc(sizeof(*tracked));

	*tracked = (struct tracked_job){ .agent = agent,
		.job = job,
		.arguments = json_incref((json_t *)arguments),
		.record = json_incref(record),
		.owner = xstrdup(owner),
		.path = path,
		.stamp = path != NULL ? step_stamp(agent, path) : NULL };
	LIST_INSERT_HEAD(&agent->undo->jobs, tracked, link);
	json_object_set_new(record, "has_steps", json_true());
	job_on_abandoned(job, on_abandoned, tracked);
	enqueue(tracked, step_open, on_opened);
	return true;
}

void
track_stop(struct agent *agent)
{
	for (struct tracked_job *tracked = LIST_FIRST(&agent->undo->jobs), *next; tracked != NULL;
	     tracked = next) {
		next = LIST_NEXT(tracked, link);
		tracked_free(tracked);
	}
}
