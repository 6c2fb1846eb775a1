/*
 * The files of the person's own that bind a client to its hooks, or can turn them off. A variable
 * or a link may put one where commands write, and it must be guarded there too.
 */
#ifndef PROTOCOL_CLIENTS_SETTINGS_H
#define PROTOCOL_CLIENTS_SETTINGS_H

#include "lib/format/json.h"

/*
 * Notes in the state folder where this process's variables move such files. An agent need not have
 * the variables of a client. It costs nothing where none is set, and a failure is not reported.
 */
void client_settings_record(const char *state_dir);

/*
 * Calls `found` with where each such file or folder leads, whether or not it exists, and `on_link`
 * (which may be NULL) with each link on the way. It goes by the usual places, what was recorded,
 * this process's variables and the object `variables`, which may be NULL.
 */
struct client_settings_search {
	const char *home, *state_dir;
	const json_t *variables;
	void (*found)(const char *real, void *arg), (*on_link)(const char *link, void *arg);
	void *found_arg, *link_arg;
};
void client_settings_find(const struct client_settings_search *search);

#endif
