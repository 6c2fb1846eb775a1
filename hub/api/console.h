/*
 * The console's files, and signing in to it.
 *
 * The operator asks for a code, which a page exchanges, once and soon, for a session's token. That
 * token acts as the operator on the main listener. It outlives a restart of the hub, but not a
 * change of the operator's token. A page keeps it in memory, and trades it for a new code to get
 * across a reload.
 */
#ifndef HUB_API_CONSOLE_H
#define HUB_API_CONSOLE_H

#include "hub/api/router.h"

struct console_file {
	const char *path, *type;
	const char *plain, *gzipped;
	size_t plain_length, gzipped_length;
};

/* Written by web/build.js. It ends with { 0 }. */
extern const struct console_file console_files[];

bool console_knows_session(struct hub *hub, const char *token);

extern const struct route console_routes[];

#endif
