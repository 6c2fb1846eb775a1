/*
 * A bash on a PTY, and our half of the protocol whose other half is shell.bash.
 *
 * State travels over a private socket and never through the terminal, so no output can imitate it.
 * Messages end with a NUL.
 *
 *   ready TOKEN STATUS CWD      before each prompt; the shell then sleeps until one of these:
 *     TOKEN run LENGTH:COMMAND    it says "started", and evaluates the command
 *     TOKEN person 0:             it shows a prompt and reads the terminal; if a command is
 *                                 entered there, it says "entered NUMBER COMMAND"
 *
 * Unless it is contained, it says "search NAME=VALUE" before "ready" for each search path that it
 * has. "TOKEN narrow LENGTH:NAME=VALUE" before "run" replaces one for that command alone.
 * "TOKEN set LENGTH:NAME=VALUE" sets any variable for good, and without "=VALUE" removes it.
 *
 * An interrupt can bring another "ready" at any time. An answer to an earlier one is then ignored.
 */
#ifndef AGENT_TERMINAL_SHELL_H
#define AGENT_TERMINAL_SHELL_H

#include "agent/agent.h"
#include "lib/os/process.h"

struct shell;

/* They run on the loop. Only `exited` may call shell_free(). */
struct shell_callbacks {
	void (*output)(void *arg, enum process_stream stream, const char *bytes, size_t length);
	void (*ready)(void *arg, int status, const char *cwd);
	void (*started)(void *arg);
	void (*entered)(void *arg, const char *command);
	void (*exited)(void *arg, int exit_code);
};

struct shell_options {
	const char *cwd;
	struct contained *contained; /* NULL for a wider shell */
	struct write_watch *watch;   /* a sandboxed one's, or NULL */
	bool unconfined;
	bool unasked; /* see protocol/link.h */
	bool skip_bashrc;
	int columns, rows;
	const struct shell_callbacks *callbacks;
	void *arg;
};

struct shell *shell_start(
    struct agent *agent, const struct shell_options *options, struct error *err);
void shell_free(struct shell *shell);

/* The two answers to `ready`. `call` is the hub's message, and `cwd` the shell's folder. */
void shell_run(struct shell *shell, const char *command, const json_t *call, const char *cwd);
void shell_show_prompt(struct shell *shell);

/* Makes it abandon a prompt, with all that was typed there, and report `ready`. */
void shell_interrupt(struct shell *shell);

/* Whether a message of its is yet to be handled. */
bool shell_has_spoken(const struct shell *shell);

struct process *shell_process(const struct shell *shell);

/* Whether a process's arguments are those of such a shell, and so of its subshells. */
bool shell_has_own_arguments(const struct buf *arguments);

#endif
