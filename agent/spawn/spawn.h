/* The one way in which the agent starts a program. It is in the sandbox unless a flag says not. */
#ifndef AGENT_SPAWN_SPAWN_H
#define AGENT_SPAWN_SPAWN_H

#include "agent/agent.h"
#include "lib/os/process.h"
#include "protocol/helper.h"

enum spawn_flag {
	SPAWN_UNCONFINED = 1 << 0,
	SPAWN_REAL_CWD = 1 << 1, /* `cwd` was judged as a real path, so follow no link to it */
};

/* As process_start(). A `before_exec` runs before the sandbox is entered. */
struct process *spawn(
    struct agent *agent, const struct process_options *options, unsigned flags, struct error *err);

/* The same, contained. `contained` serves one program, and its owner releases it. */
struct process *spawn_contained(struct agent *agent, struct contained *contained,
    const struct process_options *options, unsigned flags, struct error *err);

/* The same, sandboxed. `watch` may be NULL; it serves one program, and its owner releases it. */
struct process *spawn_watched(struct agent *agent, struct write_watch *watch,
    const struct process_options *options, unsigned flags, struct error *err);

/* For finding the agent's own helpers. */
struct helper_search spawn_helper_search(const struct agent *agent);

/* One of them, as a new string. If there is none, the error says to install `package`. */
char *spawn_find_helper(
    const struct agent *agent, const char *name, const char *package, struct error *err);

/* A bash that runs one line and reads no start-up file. Free it with shell_words_free(). */
char **spawn_bash_argv(
    const struct agent *agent, const char *line, bool job_control, struct error *err);

#endif
