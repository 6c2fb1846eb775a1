#include "agent/terminal/table.h"

#include <stdio.h>

#include "lib/loop.h"
#include "lib/secret.h"
#include "lib/text.h"

#define LISTED_MAX 20

static void
forget(struct terminals *terminals, struct terminal *terminal)
{
	TAILQ_REMOVE(&terminals->all, terminal, link);
	terminal_free(terminal);
}

static void
sweep(void *arg)
{
	struct terminals *terminals = arg;
	struct terminal *terminal, *next;

	for (terminal = TAILQ_FIRST(&terminals->all); terminal != NULL; terminal = next) {
		next = TAILQ_NEXT(terminal, link);
		if (terminal->phase == PHASE_EXITED && terminal->killed)
			forget(terminals, terminal);
	}
}

void
terminals_sweep_soon(struct terminals *terminals)
{
	timer_start(terminals->sweep, 0);
}

int
terminals_start(struct agent *agent, struct error *err UNUSED)
{
	agent->terminals = xcalloc(1, sizeof(*agent->terminals));
	agent->terminals->sweep = timer_new(agent->base, sweep, agent->terminals);
	TAILQ_INIT(&agent->terminals->all);
	return 0;
}

void
terminals_stop(struct agent *agent)
{
	struct terminals *terminals = agent->terminals;
	struct terminal *terminal, *next;

	if (terminals == NULL)
		return;
	for (terminal = TAILQ_FIRST(&terminals->all); terminal != NULL; terminal = next) {
		next = TAILQ_NEXT(terminal, link);
		forget(terminals, terminal);
	}
	timer_free(terminals->sweep);
	free(terminals);
}

static int
make_room(struct terminals *terminals, struct error *err)
{
	struct terminal *terminal, *oldest_exited = NULL;
	int count = 0;

	TAILQ_FOREACH(terminal, &terminals->all, link) {
		count++;
		if (terminal->phase == PHASE_EXITED && oldest_exited == NULL)
			oldest_exited = terminal;
	}
	if (count < TERMINALS_MAX)
		return 0;
	if (oldest_exited == NULL)
		return error_set(err, ERR_BUSY,
		    "this workspace has its limit of %d terminals; use one from terminal_list, or "
		    "close one with terminal_kill",
		    TERMINALS_MAX);
	forget(terminals, oldest_exited);
	return 0;
}

struct terminal *
terminals_add(struct agent *agent, const struct terminal_options *options, struct error *err)
{
	if (make_room(agent->terminals, err) == -1)
		return NULL;
	struct terminal *terminal = terminal_new(agent, options, err);
	if (terminal == NULL)
		return NULL;
	/* Random, so that an id from before a restart does not lead to another's terminal. */
	char *id = secret_new("term_", 8);
	snprintf(terminal->id, sizeof(terminal->id), "%s", id);
	free(id);
	TAILQ_INSERT_TAIL(&agent->terminals->all, terminal, link);
	agent->terminals_changed(agent);
	return terminal;
}

static void
fail_unknown(const struct terminals *terminals, const char *id, struct error *err)
{
	const struct terminal *terminal;
	struct buf known = { 0 };
	char *shown = text_escaped(id != NULL ? id : "", 60);
	int count = 0;

	TAILQ_FOREACH(terminal, &terminals->all, link) {
		if (terminal->killed || ++count > LISTED_MAX)
			continue;
		char *name = text_escaped(terminal->name, 30);
		buf_printf(&known, "%s%s (%s)", count > 1 ? ", " : "", terminal->id, name);
		free(name);
	}
	if (count == 0)
		error_set(err, ERR_NOT_FOUND,
		    "there is no terminal \"%s\", nor any other; open one with terminal_create",
		    shown);
	else
		error_set(err, ERR_NOT_FOUND, "there is no terminal \"%s\"; the terminals are %s%s",
		    shown, known.data, count > LISTED_MAX ? " and more in terminal_list" : "");
	buf_free(&known);
	free(shown);
}

struct terminal *
terminals_find(struct terminals *terminals, const json_t *arguments, struct error *err)
{
	const char *id = json_get_text(arguments, "terminal_id");
	struct terminal *terminal;

	TAILQ_FOREACH(terminal, &terminals->all, link)
		if (!terminal->killed && text_equal(terminal->id, id))
			return terminal;
	fail_unknown(terminals, id, err);
	return NULL;
}

struct terminal *
terminals_find_for(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct error err;
	struct terminal *terminal = terminals_find(agent->terminals, arguments, &err);

	if (terminal == NULL)
		job_fail(job, &err);
	return terminal;
}

uint64_t
terminals_offset(const json_t *arguments, const char *key)
{
	double offset = json_get_number(arguments, key, 0);

	return offset <= 0 ? 0 : offset < 0x1p63 ? (uint64_t)offset : UINT64_MAX;
}
