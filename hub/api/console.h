/* The console's files, which are built into the program. */
#ifndef HUB_API_CONSOLE_H
#define HUB_API_CONSOLE_H

#include <stddef.h>

struct console_file {
	const char *path, *type;
	const char *plain, *gzipped;
	size_t plain_length, gzipped_length;
};

/* Written by web/build.js. It ends with { 0 }. */
extern const struct console_file console_files[];

#endif
