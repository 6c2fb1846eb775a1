#include "agent/editor/editor.h"

#include <math.h>
#include <unistd.h>

#include "agent/editor/keepalive.h"
#include "agent/terminal/table.h"
#include "agent/tools/files/files.h"
#include "lib/loop.h"
#include "protocol/tools/catalog.h"

struct watch {
	LIST_ENTRY(watch) link;
	struct agent *agent;
	struct job *job;
	struct timer *due;
};

struct editor {
	struct keepalive *keepalive;
	json_int_t version;
	LIST_HEAD(, watch) watches;
};

static json_t *
describe_terminals(const struct agent *agent)
{
	json_t *list = json_array();
	const struct terminal *terminal;

	TAILQ_FOREACH(terminal, &agent->terminals->all, link)
		if (!terminal->killed)
			json_array_append_new(list,
			    json_build("{s:s, s:o}", "id", terminal->id, "name",
				json_text(terminal->name)));
	return json_build("{s:I, s:i, s:o}", "version", agent->editor->version, "pid",
	    (int)getpid(), "terminals", list);
}

static void
watch_free(void *arg)
{
	struct watch *watch = arg;

	LIST_REMOVE(watch, link);
	timer_free(watch->due);
	free(watch);
}

static void
on_due(void *arg)
{
	struct watch *watch = arg;

	job_succeed(watch->job, describe_terminals(watch->agent));
	watch_free(watch);
}

/* The windows are told later in this turn of the loop. */
static void
on_terminals_changed(struct agent *agent)
{
	struct watch *watch;

	agent->editor->version++;
	LIST_FOREACH(watch, &agent->editor->watches, link)
		timer_start(watch->due, 0);
}

static void
run_watch(struct agent *agent, struct job *job, const json_t *arguments)
{
	bool is_current = json_get_integer(arguments, "since", 0) == agent->editor->version;
	double wait_s = fmin(fmax(json_get_number(arguments, "wait", 0), 0), WAIT_MAX_S);
	struct watch *watch = xmalloc(sizeof(*watch));

	*watch = (struct watch){
		.agent = agent, .job = job, .due = timer_new(agent->base, on_due, watch)
	};
	LIST_INSERT_HEAD(&agent->editor->watches, watch, link);
	job_on_abandoned(job, watch_free, watch);
	timer_start(watch->due, is_current ? wait_s : 0);
}

static void
run_change(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct error err;
	json_t *texts = files_compare(
	    agent, json_get_text(arguments, "tool"), json_object_get(arguments, "arguments"), &err);

	if (texts != NULL)
		job_succeed(job, texts);
	else
		job_fail(job, &err);
}

static int
start(struct agent *agent, struct error *err)
{
	double grace_s = json_get_number(agent->options->settings, "grace", -1);

	agent->editor = xcalloc(1, sizeof(*agent->editor));
	agent->editor->version = 1;
	agent->terminals_changed = on_terminals_changed;
	if (grace_s >= 0 && (agent->editor->keepalive = keepalive_new(agent, grace_s, err)) == NULL)
		return -1;
	return 0;
}

static void
stop(struct agent *agent)
{
	if (agent->editor == NULL)
		return;
	keepalive_free(agent->editor->keepalive);
	free(agent->editor);
}

const struct agent_part editor_part = {
	.operator_actions = (const struct handler[]){ { "editor_watch", run_watch },
	    { "editor_change", run_change }, { 0 } },
	.start = start,
	.stop = stop,
};
