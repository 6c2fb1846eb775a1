/*
 * One terminal: its shell, whether a caller or the person is using it, and its output as bytes, as
 * a screen and as text.
 *
 *   STARTING → READY                 .bashrc has been read
 *   READY    → SUBMITTED → RUNNING   a caller's command; back to READY if interrupted in between
 *   READY    → RUNNING               a caller's command that is wider than the terminal (wider.h)
 *   READY    → PROMPT                the person pressed a key
 *   PROMPT   → RUNNING               the person entered a command
 *   PROMPT   → READY                 an empty line, Ctrl-C, or terminal_reclaim_prompt()
 *   RUNNING  → READY
 *   any      → EXITED
 *
 * Only in PROMPT does the shell read commands from the terminal. Callers' input is taken only in
 * RUNNING, and what is left of it is discarded on the way to READY, while the shell is asleep.
 */
#ifndef AGENT_TERMINAL_TERMINAL_H
#define AGENT_TERMINAL_TERMINAL_H

#include <sys/queue.h>

#include "agent/agent.h"
#include "agent/terminal/vt/screen.h"
#include "agent/terminal/vt/transcript.h"

#define TERMINAL_INPUT_MAX_BYTES MIB(1) /* waiting for the program to read it */
#define TERMINAL_BACKLOG_BYTES (TRANSCRIPT_MAX_BYTES / 2)

enum terminal_phase {
	PHASE_STARTING,
	PHASE_READY,
	PHASE_SUBMITTED,
	PHASE_RUNNING,
	PHASE_PROMPT,
	PHASE_EXITED,
};

enum terminal_event {
	TERMINAL_OUTPUT, /* do no more on this one than start a timer */
	TERMINAL_STARTED,
	TERMINAL_ENDED,  /* a command, or the start-up */
	TERMINAL_READY,  /* after ENDED; the first watcher to call terminal_run() gets the shell */
	TERMINAL_EXITED, /* every watcher must leave */
};

/* Notified oldest first. In `notify`, a watcher may remove itself and no other. */
struct terminal_watcher {
	TAILQ_ENTRY(terminal_watcher) link;
	void (*notify)(void *arg, enum terminal_event event);
	void *arg;
};

/* Others read the first two groups, and leave the rest alone. */
struct terminal {
	TAILQ_ENTRY(terminal) link;
	struct agent *agent;
	char id[16];
	char *name;
	char *owner; /* the id of the caller that opened it */
	bool sandbox_lifted;
	struct contained *contained; /* NULL unless its shell is */
	struct write_watch *watch;   /* of a sandboxed shell, or the last wider line; or NULL */
	enum terminal_phase phase;
	char *command; /* the one that runs, or ran last; NULL before the first */
	int exit_code; /* of that command once it has ended, or of the shell; otherwise -1 */
	bool killed;

	struct ring bytes;
	struct screen *screen;
	struct transcript *transcript;
	uint64_t command_at, output_at; /* in the transcript: the last command's line, its output */
	double command_started_s;

	struct shell *shell; /* NULL once it has exited */
	struct wider *wider;
	int shells_exit_code;
	bool ending; /* the shell has exited, and wider programs have yet to */
	char *cwd;
	int columns, rows;
	bool skipped_bashrc, persons_command, caller_typed, person_typed;
	struct buf typeahead; /* typed before the prompt was there to echo them */
	double last_key_s, last_reclaim_s;
	bool throttled, paused, lossless;
	uint64_t throttled_from;
	struct timer *startup_timer, *keys_timer, *pause_timer, *end_timer;
	TAILQ_HEAD(, terminal_watcher) watchers;

	/* level.c's. */
	json_t *call; /* the hub's message that opened it */
	char *note;
	bool note_told, line_is_wider, held;
};

struct terminal_options {
	const char *name, *owner, *cwd;
	const json_t *call; /* the hub's message, which says whether it is contained */
	bool sandbox_lifted;
};

struct terminal *terminal_new(
    struct agent *agent, const struct terminal_options *options, struct error *err);

/* It must have no watchers. */
void terminal_free(struct terminal *terminal);

/* Ends the shell and all that it started. TERMINAL_EXITED follows. */
void terminal_kill(struct terminal *terminal);

void terminal_watch(struct terminal *terminal, struct terminal_watcher *watcher);
void terminal_unwatch(struct terminal *terminal, struct terminal_watcher *watcher);
void terminal_notify(struct terminal *terminal, enum terminal_event event);

/* Before a caller runs or types anything in it: see protocol/token_commands.h. */
int terminal_note_caller(const struct terminal *terminal, const char *caller, struct error *err);

/*
 * In READY; `call` is the hub's message. Unless it is RUNNING at once, TERMINAL_STARTED follows, or
 * TERMINAL_READY if the command did not run after all.
 */
int terminal_run(struct terminal *terminal, const json_t *call, const char *command, bool lossless,
    struct error *err);

/* In PROMPT: takes the prompt from the person, if they have paused. Try again if they have not. */
void terminal_reclaim_prompt(struct terminal *terminal);

/* A caller's input, which reaches a running program or fails; and the person's. */
int terminal_send(struct terminal *terminal, const char *bytes, size_t length, struct error *err);
int terminal_type(struct terminal *terminal, const char *bytes, size_t length, struct error *err);

void terminal_resize(struct terminal *terminal, int columns, int rows);

/*
 * Until the command ends: whenever the transcript is TERMINAL_BACKLOG_BYTES past `offset`, the
 * program waits for the next call, so that nothing is lost. If none comes in 5 s, it goes on.
 * A `lossless` command waits for good, and so does what it leaves running, until the next command
 * or the person's prompt.
 */
void terminal_throttle(struct terminal *terminal, uint64_t offset);

/* Takes in the output that has been written so far. */
void terminal_drain(struct terminal *terminal);

bool terminal_is_busy(const struct terminal *terminal);
bool terminal_awaits_input(const struct terminal *terminal);
bool terminal_echoes_input(const struct terminal *terminal); /* to a program that runs */

/* Borrowed until the next call into the terminal. */
const char *terminal_cwd(struct terminal *terminal) NEVER_NULL;

#endif
