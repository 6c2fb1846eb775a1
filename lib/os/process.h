/*
 * Child processes on an event loop, each the root of a tree that can be ended as a whole.
 *
 * A small keeper process stands between this one and each program. It adopts whatever the program
 * orphans (&, nohup, setsid, double forks), and ends all of it when told to or when this process
 * dies, even by SIGKILL. The program starts in a session of its own, with default signals, no
 * stray descriptor, and none of signalbox's secrets in its environment. Ignore SIGPIPE.
 */
#ifndef LIB_OS_PROCESS_H
#define LIB_OS_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

#include "lib/error.h"

#define PROCESS_MAX_DESCRIPTORS 4

struct event_base;
struct process;

enum process_stream {
	PROCESS_STDOUT, /* also all that comes from a PTY, or with `merge_stderr` */
	PROCESS_STDERR,
};

/* One of ours that the program gets as number `as` (3 to 255). Ours stays open. */
struct process_descriptor {
	int fd;
	int as;
};

/* Borrowed until process_start() returns. Only `argv` is required. */
struct process_options {
	const char *const *argv; /* ends with NULL; argv[0] is looked up in the new PATH */
	const char *const *env;  /* ends with NULL; "NAME=VALUE" sets and "NAME" removes */
	const char *cwd;

	bool pipe_stdin; /* for process_write(); otherwise it is /dev/null */
	bool merge_stderr;
	unsigned short pty_columns, pty_rows; /* not 0: a PTY instead of pipes */
	struct process_descriptor descriptors[PROCESS_MAX_DESCRIPTORS]; /* `as` 0: unused */

	/*
	 * What the program leaves running lives on until process_stop_all(), and its output is
	 * thrown away. Otherwise it is ended when the program exits.
	 */
	bool keep_background;

	/* Runs in the child, with descriptors 0 to 2 in place. If it returns -1, nothing runs. */
	int (*before_exec)(void *before_exec_arg, struct error *err);
	void *before_exec_arg;

	/* Both run on the loop, and may call process_kill() and process_free(). */
	void (*output)(void *arg, enum process_stream stream, const char *bytes, size_t length);
	/*
	 * Once, after the last output and (but for `keep_background`) when the whole tree is gone.
	 * `exit_code` is as a shell gives it: 128 plus the number for a signal.
	 */
	void (*exited)(void *arg, int exit_code);
	void *arg;
};

/* Returns once the program has been executed. One that does not exist is ERR_NOT_FOUND. */
struct process *process_start(
    struct event_base *base, const struct process_options *options, struct error *err);

/* Ends the tree: SIGHUP and SIGTERM, and SIGKILL 200 ms later. `exited` follows. */
void process_kill(struct process *process);

/* No callback follows. If `exited` has not been called yet, it also ends the tree. */
void process_free(struct process *process);

/* Ends every tree and waits for that, without callbacks. Call it before freeing the loop. */
void process_stop_all(void);

/* Queues input, which is dropped if the program has closed its end. Callers bound the queue. */
void process_write(struct process *process, const void *bytes, size_t length);
size_t process_unwritten(const struct process *process);
void process_discard_unwritten(struct process *process);

/* Closes a piped stdin once the queue has been written. */
void process_close_stdin(struct process *process);

/* While it is paused no output is read, so a program that writes much has to wait. */
void process_pause_output(struct process *process, bool paused);

/* Delivers now the output that has already been written. Its callback must not call this. */
void process_drain(struct process *process);

/* The program; its keeper, from which all of the tree descends; the PTY's master (borrowed). */
pid_t process_pid(const struct process *process);
pid_t process_keeper_pid(const struct process *process);
int process_pty(const struct process *process);

#endif
