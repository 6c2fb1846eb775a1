/* Starts a job's program at the level that the hub gave it, and tells what was refused to it. */
#ifndef AGENT_SPAWN_JOB_PROGRAM_H
#define AGENT_SPAWN_JOB_PROGRAM_H

#include "agent/job.h"
#include "lib/os/process.h"

struct job_program {
	struct agent *agent;
	struct process *process;
	struct contained *contained; /* NULL unless it runs so */
	struct write_watch *watch;   /* NULL unless it is sandboxed, and can be watched */
	char *cwd;
	bool confined;
};

/* Borrowed until job_program_start() returns. */
struct job_program_options {
	struct process_options process; /* without variables; `cwd` is a real path */
	const char *interpreter; /* NULL, or a name on the PATH, whose file is put into argv[0] */
	const char *line;        /* what a card shows */
	const json_t *arguments; /* the job's, of which env and sandbox count */
	const json_t *variables; /* NULL, or a client's, in place of the agent's and the shell's */
	void (*held)(void *arg, bool held); /* optional, as contained_on_held(); gets process.arg */
};

/* Call it once call_environment_is_ready(). However it goes, clear the program afterwards. */
int job_program_start(struct job_program *program, struct agent *agent, struct job *job,
    const struct job_program_options *options, struct error *err);

/* Ends a program that still runs. Harmless on zeros. */
void job_program_clear(struct job_program *program);

/*
 * After its end: a new sentence, or NULL. `texts` is its stdout and its stderr, or NULL if it was
 * cut short.
 */
char *job_program_take_note(
    const struct job_program *program, const struct buf *texts, bool failed);

#endif
