/* Finding the real values of facts (protocol/facts.h), on the machine where the call would run. */
#ifndef PROTOCOL_FACTS_OBSERVE_H
#define PROTOCOL_FACTS_OBSERVE_H

#include <stdint.h>

#include "lib/format/json.h"

/* The facts that depend on the tool. Start from { 0 }; the strings are owned. */
struct tool_facts {
	char *cwd;           /* NULL: the workspace's root */
	bool sandbox_lifted; /* the terminal was created with sandbox: false */
	char *command; /* the shell line that the tool will run, if the arguments do not hold it */
	char *file;    /* the file that it will read, likewise */
	const char *owner; /* borrowed: the id of the caller that opened the terminal */
	bool has_no_sandbox;
	bool cannot_contain;
	/* Whether a contained command may read at a real path. Without it, nothing is closed. */
	bool (*may_read)(void *arg, const char *path);
	/* And whether it is kept from changing one. Without it, nothing is guarded. */
	bool (*is_guarded)(void *arg, const char *path);
	bool (*is_scratch)(void *arg, const char *path); /* without it, nothing is */
	void *arg;
	char *secret_file;
	bool takes_plain_input, reaches_shell;
	json_t *searched; /* borrowed: FACT_SEARCHED, which is found beforehand, in slices */
	uint64_t program, question;
	const json_t *wanted; /* borrowed: the facts that are relied on; others may be left out */
};

void tool_facts_clear(struct tool_facts *facts);

/* A new object with the real value of each fact that `assumed` names. */
json_t *facts_observe(const char *root, const struct tool_facts *tool, const json_t *assumed);

#endif
