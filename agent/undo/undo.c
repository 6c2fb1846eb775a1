#include "agent/undo/undo.h"

#include <unistd.h>

#include "agent/undo/history.h"
#include "agent/undo/revert.h"
#include "agent/undo/track.h"
#include "lib/text.h"

bool
undo_is_on(const struct agent *agent)
{
	return !text_equal(json_get_text(agent->options->settings, "undo"), "off");
}

void
undo_begin(struct agent *agent, const char *owner, int64_t number)
{
	if (undo_is_on(agent))
		json_object_set_new(
		    agent->undo->open, owner, json_build("{s:I}", "number", (json_int_t)number));
}

struct undo_wait *
undo_prepare(struct agent *agent, const char *owner, undo_done *done, void *arg)
{
	json_t *open = json_object_get(agent->undo->open, owner);

	if (open == NULL || json_get_bool(open, "is_prepared", false))
		return NULL;
	json_object_set_new(open, "is_prepared", json_true());
	return undo_enqueue(agent, &(struct undo_request){ history_prepare }, done, arg);
}

void
undo_skip_commands(struct agent *agent, const char *owner)
{
	json_object_set_new(
	    json_object_get(agent->undo->open, owner), "skips_commands", json_true());
}

struct undo_wait *
undo_end(struct agent *agent, const char *owner, undo_done *done, void *arg)
{
	const json_t *open = json_object_get(agent->undo->open, owner);
	const struct undo_request request = { history_end_record, .owner = owner,
		.number = undo_row_field(open, "number"),
		.failure = json_get_text(open, "failure") };
	struct undo_wait *wait = json_get_bool(open, "has_steps", false)
	    ? undo_enqueue(agent, &request, done, arg)
	    : NULL;

	json_object_del(agent->undo->open, owner);
	return wait;
}

struct undo_wait *
undo_revert(struct agent *agent, const char *owner, int64_t least, enum undo_mode mode,
    undo_done *done, void *arg)
{
	return undo_enqueue(agent,
	    &(struct undo_request){ revert_undo, .owner = owner, .number = least, .mode = mode },
	    done, arg);
}

struct undo_wait *
undo_redo(struct agent *agent, const char *owner, enum undo_mode mode, undo_done *done, void *arg)
{
	return undo_enqueue(
	    agent, &(struct undo_request){ revert_redo, .owner = owner, .mode = mode }, done, arg);
}

struct undo_wait *
undo_forget(struct agent *agent, const char *owner, undo_done *done, void *arg)
{
	const struct undo_request request = { history_forget, .needs_no_folder = true,
		.owner = owner };
	char *path = undo_store_path(agent->options->state_dir, agent->root);
	bool has_store = access(path, F_OK) == 0 || !TAILQ_EMPTY(&agent->undo->queue);

	free(path);
	json_object_del(agent->undo->open, owner);
	return has_store ? undo_enqueue(agent, &request, done, arg) : NULL;
}

static int
start(struct agent *agent, struct error *err UNUSED)
{
	undo_queue_start(agent);
	if (undo_is_on(agent))
		agent->holds_job = track_job;
	return 0;
}

static void
stop(struct agent *agent)
{
	if (agent->undo == NULL)
		return;
	track_stop(agent);
	undo_queue_stop(agent);
}

const struct agent_part undo_part = { .start = start, .stop = stop };
