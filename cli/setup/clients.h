/* The MCP clients that `signalbox setup` knows: where each keeps its servers, and in what shape. */
#ifndef CLI_SETUP_CLIENTS_H
#define CLI_SETUP_CLIENTS_H

#include "lib/format/json.h"

struct setup_client {
	const char *name; /* on the command line */
	const char *title;
	/* Its user-level file, which may not exist, as a new string. */
	char *(*locate)(const char *home);
	const char *section;       /* the top-level member that holds the servers */
	const char *inner_section; /* a newer version's place inside that, used if it is there */
	const char *stdio_type, *http_type; /* an entry's "type", or NULL for none */
	bool is_toml;
	bool command_is_list; /* else "command" and "args" */
	const char *advice;   /* a sentence for after the set-up, or NULL */
};

/* Ends with a NULL name. */
extern const struct setup_client setup_clients[];

/* In any letter case; NULL if there is none. */
const struct setup_client *setup_client_find(const char *name);

/* Whether it has left its file or its folder. */
bool setup_client_is_installed(const struct setup_client *client, const char *home);

/* An entry that runs `argv`, an array of strings; one that connects to `url`. */
json_t *setup_client_stdio_entry(const struct setup_client *client, const json_t *argv) NEVER_NULL;
json_t *setup_client_http_entry(const struct setup_client *client, const char *url) NEVER_NULL;

#endif
