#include "agent/terminal/level.h"

#include "agent/spawn/call_environment.h"
#include "agent/terminal/wider.h"

static void
on_held(void *arg, bool held)
{
	((struct terminal *)arg)->held = held;
}

int
level_open(struct terminal *terminal, const json_t *call, struct error *err)
{
	terminal->call = json_incref((json_t *)call);
	if (!call_is_contained(call))
		return 0;
	terminal->contained = contained_new(terminal->agent->containment, call, "bash", err);
	if (terminal->contained == NULL)
		return -1;
	terminal->sandbox_lifted = false;
	contained_on_held(terminal->contained, on_held, terminal);
	return 0;
}

void
level_close(struct terminal *terminal)
{
	contained_release(terminal->contained);
	write_watch_release(terminal->watch);
	json_decref(terminal->call);
	free(terminal->note);
}

struct write_watch *
level_renew_watch(struct terminal *terminal)
{
	write_watch_release(terminal->watch);
	terminal->watch = terminal->sandbox_lifted
	    ? NULL
	    : containment_watch_writes(terminal->agent->containment);
	return terminal->watch;
}

int
level_check_line(const struct terminal *terminal, const json_t *call, struct error *err)
{
	if (terminal->contained != NULL || !call_is_contained(call))
		return 0;
	return error_set(err, ERR_CONFLICT,
	    "terminal %s is not contained, so the command did not run; open another with terminal_create",
	    terminal->id);
}

static void
set_note(struct terminal *terminal, char *note_take)
{
	free(terminal->note);
	terminal->note = note_take;
	terminal->note_told = false;
}

void
level_end_startup(struct terminal *terminal)
{
	free(write_watch_take_note(terminal->watch, false));
}

static bool
line_is_contained(const struct terminal *terminal)
{
	return terminal->contained != NULL && !terminal->line_is_wider;
}

void
level_begin_line(struct terminal *terminal, const json_t *call, const char *command)
{
	set_note(terminal, NULL);
	terminal->line_is_wider = level_runs_wider(terminal);
	if (line_is_contained(terminal))
		contained_set_call(terminal->contained, call, command);
}

void
level_end_line(struct terminal *terminal)
{
	bool failed = terminal->exit_code != 0;
	char *note = line_is_contained(terminal)
	    ? call_take_note(terminal->agent, terminal->contained, terminal->cwd, failed)
	    : write_watch_take_note(terminal->watch, failed);

	if (note != NULL)
		set_note(terminal, note);
}

bool
level_runs_wider(const struct terminal *terminal)
{
	return wider_running(terminal->wider) != NULL;
}

bool
level_is_held(const struct terminal *terminal)
{
	return terminal->held && !level_runs_wider(terminal);
}

/* What the supervisor has seen. */
static char *
seen_note(struct terminal *terminal, const struct buf *output)
{
	bool contained = line_is_contained(terminal);

	if (terminal_is_busy(terminal))
		return contained ? contained_peek_note(terminal->contained)
				 : write_watch_peek_note(terminal->watch);
	/* To a program in the background. */
	char *refused = contained ? contained_take_note(terminal->contained, false)
				  : write_watch_take_note(terminal->watch, false);
	if (refused != NULL)
		set_note(terminal, refused);
	bool is_news = !terminal->note_told || output->length > 0;
	terminal->note_told = true;
	return is_news ? xstrdup_or_null(terminal->note) : NULL;
}

char *
level_note(struct terminal *terminal, const struct buf *output)
{
	if (terminal->sandbox_lifted)
		return NULL;
	if (level_is_held(terminal))
		return xstrdup(
		    "a connection waits for the user's approval; wait for it with terminal_read");
	char *note = seen_note(terminal, output);

	if (note != NULL || line_is_contained(terminal))
		return note;
	return sandbox_note(terminal->agent->sandbox, terminal_cwd(terminal), buf_text(output),
	    output->length, write_watch_is_on(terminal->watch));
}
