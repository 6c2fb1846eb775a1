/* Reads a local server's command line for what it would run from where commands can write. */
#ifndef AGENT_SERVERS_OWN_CODE_H
#define AGENT_SERVERS_OWN_CODE_H

#include "agent/agent.h"

#define OWN_CODE_MAX_FILES 32

/* With every variable filled in. */
struct server_line {
	char **words; /* ends with NULL */
	char *cwd;
	json_t *env; /* the entry's own */
	char *path;  /* its whole PATH */
	bool of_user;
	bool names_cwd; /* the entry does */
};

struct own_code {
	/*
	 * From such a file that the line names, to a text that changes when the file does. The
	 * files that a launcher would take from the project count too, unless the server is the
	 * user's and its entry names neither one of those nor a folder.
	 */
	json_t *files;
	/* As keys, the programs in it that obey the folder where they start, as npx does. */
	json_t *launchers;
	bool evades; /* a script calls one of them by its path */
};

struct own_code own_code_find(const struct agent *agent, const struct server_line *line);
void own_code_clear(struct own_code *code);

#endif
