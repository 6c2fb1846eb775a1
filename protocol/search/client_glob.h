/*
 * The glob of a client's own search. Clients differ in what they make of one, so it selects a file
 * if it does in any of their readings.
 */
#ifndef PROTOCOL_SEARCH_CLIENT_GLOB_H
#define PROTOCOL_SEARCH_CLIENT_GLOB_H

#include <stdbool.h>

enum selection {
	SELECTION_EXCLUDED,
	SELECTION_OPEN,     /* it leaves that to the ignore rules */
	SELECTION_SELECTED, /* whatever those say, as in ripgrep */
};

/* `text` may be NULL. A glob with a slash may start at `base`, or at any folder below it. */
struct client_glob *client_glob_new(const char *text, const char *base);
void client_glob_free(struct client_glob *glob);

/* For a real path. A folder is entered unless it is ignored, even if this excludes it. */
enum selection client_glob_select(const struct client_glob *glob, const char *path);

#endif
