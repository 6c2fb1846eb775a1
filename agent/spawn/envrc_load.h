/* Asks direnv whether the person has allowed an .envrc, and if so evaluates it, contained. */
#ifndef AGENT_SPAWN_ENVRC_LOAD_H
#define AGENT_SPAWN_ENVRC_LOAD_H

#include "agent/agent.h"

struct envrc_load;

/* Its receiver owns the members. */
struct envrc_outcome {
	json_t *changes; /* as variables_changes() gives them; NULL if it was not loaded */
	json_t *watched; /* an object whose keys are the further files that they depend on */
	char *note;      /* why it was not loaded, or what was refused meanwhile; or NULL */
	bool failed;     /* so another try may go better */
};

/* Borrowed until envrc_load_start() returns. */
struct envrc_load_options {
	const char *file, *direnv;
	const json_t *call; /* the hub's message, in whose name connections are asked for */
	void (*done)(void *arg, struct envrc_outcome outcome);
	void *arg;
};

/* It has been freed when `done` runs. */
struct envrc_load *envrc_load_start(
    struct agent *agent, const struct envrc_load_options *options) NEVER_NULL;
void envrc_load_cancel(struct envrc_load *load);

/* As new strings: where direnv keeps its settings, and what was allowed. */
char *envrc_config_folder(const struct agent *agent) NEVER_NULL;
char *envrc_data_folder(const struct agent *agent) NEVER_NULL;

#endif
