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
	json_decref(terminal->call);
	free(terminal->note);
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
level_begin_line(struct terminal *terminal, const json_t *call, const char *command)
{
	set_note(terminal, NULL);
	terminal->line_is_wider = level_runs_wider(terminal);
	if (terminal->contained != NULL && !terminal->line_is_wider)
		contained_set_call(terminal->contained, call, command);
}

void
level_end_line(struct terminal *terminal)
{
	if (terminal->contained == NULL || terminal->line_is_wider)
		return;
	char *note = call_take_note(
	    terminal->agent, terminal->contained, terminal->cwd, terminal->exit_code != 0);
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

char *
level_note(struct terminal *terminal, const struct buf *output)
{
	if (terminal->sandbox_lifted)
		return NULL;
	if (level_is_held(terminal))
		return xstrdup(
		    "a connection waits for the user's approval; wait for it with terminal_read");
	if (terminal->contained == NULL || terminal->line_is_wider)
		return sandbox_note(terminal->agent->sandbox, terminal_cwd(terminal),
		    buf_text(output), output->length);
	if (terminal_is_busy(terminal))
		return contained_peek_note(terminal->contained);
	/* To a program in the background. */
	char *refused = contained_take_note(terminal->contained, false);
	if (refused != NULL)
		set_note(terminal, refused);
	bool is_news = !terminal->note_told || output->length > 0;
	terminal->note_told = true;
	return is_news ? xstrdup_or_null(terminal->note) : NULL;
}
