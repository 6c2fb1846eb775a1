/* A program that a job runs to its end, or until time is up or the job is abandoned. */
#ifndef AGENT_SPAWN_ONESHOT_H
#define AGENT_SPAWN_ONESHOT_H

#include "agent/job.h"

/* Borrowed until oneshot_start() returns. */
struct oneshot_options {
	const char **argv;
	const char *interpreter; /* NULL, or a name on the PATH, whose file is put into argv[0] */
	const char *line;        /* what a card shows */
	const char *cwd;         /* a real path */
	const char *input;       /* for its stdin, or NULL */
	bool keep_background;
	/* The job's. Those that count here are timeout, max_bytes, env and sandbox. */
	const json_t *arguments;
	/* The job's handler, which runs again if the program's variables are not known yet. */
	void (*again)(struct agent *agent, struct job *job, const json_t *arguments);
	/* Ends the job. The result has gained exit_code, stdout, stderr, timed_out and any note. */
	void (*done)(struct job *job, json_t *result_take);
};

/* It fails the job itself if the program cannot be started. */
void oneshot_start(struct agent *agent, struct job *job, const struct oneshot_options *options,
    json_t *result_take);

#endif
