/* The MCP clients that `signalbox setup` knows: where each keeps its servers, and in what shape. */
#ifndef CLI_SETUP_CLIENTS_H
#define CLI_SETUP_CLIENTS_H

#include "lib/format/json.h"

struct setup_client {
	const char *name; /* on the command line */
	const char *title;
	const char *program;
	/* `file` is in the folder that `variable` names, or else in ~/`folder`. */
	const char *variable, *folder;
	const char *file;           /* NULL for LM Studio, which has a search of its own */
	const char *preferred_file; /* wins if it exists; may be NULL */
	const char *section;        /* the top-level member that holds the servers */
	const char *inner_section;  /* a newer version's place inside that, used if it is there */
	const char *stdio_type, *http_type; /* an entry's "type", or NULL for none */
	bool is_toml;
	bool command_is_list; /* else "command" and "args" */
	bool lists_tools;     /* an entry names the tools that may be used */
	const char *advice;   /* a sentence for after the set-up, or NULL */
};

/* Ends with a NULL name. */
extern const struct setup_client setup_clients[];

/* In any letter case; NULL if there is none. */
const struct setup_client *setup_client_find(const char *name);

/* Whether it has left its file or its folder. */
bool setup_client_is_installed(const struct setup_client *client);

/* That, or its hooks' folder is there, or its program is on $PATH. */
bool setup_client_is_present(const struct setup_client *client);

/* Its user-level file, which may not exist, as a new string. */
char *setup_client_file(const struct setup_client *client) NEVER_NULL;

#endif
