/* What to run, and how, for lib/os/process.h. */
#ifndef LIB_OS_PROCESS_OPTIONS_H
#define LIB_OS_PROCESS_OPTIONS_H

#include <stdbool.h>

#include "lib/error.h"

#define PROCESS_MAX_DESCRIPTORS 4

enum process_stream {
	PROCESS_STDOUT, /* also all that comes from a PTY, or with `merge_stderr` */
	PROCESS_STDERR,
	PROCESS_STDOUT_BESIDE_PTY,
	PROCESS_STREAMS,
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
	bool fresh_env;          /* it inherits no variable */
	const char *cwd;

	bool pipe_stdin; /* for process_write(); otherwise it is /dev/null */
	int stdin_fd;    /* not 0: one of ours, which takes stdin's place after `before_exec` */
	bool merge_stderr;
	unsigned short pty_columns, pty_rows; /* not 0: a PTY instead of pipes */
	bool pipe_stdout, pipe_stderr;        /* with a PTY: these are pipes all the same */
	struct process_descriptor descriptors[PROCESS_MAX_DESCRIPTORS]; /* `as` 0: unused */

	/*
	 * What the program leaves running lives on until process_stop_all(), and its output is
	 * thrown away. Otherwise it is ended when the program exits.
	 */
	bool keep_background;
	bool background_output; /* `output` gets that too, until process_free() */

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

#endif
