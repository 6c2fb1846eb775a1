/*
 * The files that a `*** Begin Patch` text changes. Clients differ in what they take for a header,
 * so this finds every line that one of them would, and refuses a name that they would read apart.
 */
#ifndef LIB_FORMAT_PATCH_H
#define LIB_FORMAT_PATCH_H

#include "lib/buf.h"
#include "lib/error.h"

enum patch_action {
	PATCH_ADD,
	PATCH_UPDATE,
	PATCH_DELETE,
};

struct patch_file {
	enum patch_action action;
	char *path;
	char *moved_to;   /* or NULL */
	const char *part; /* in the text: from its header to the next, or to the end of the patch */
	size_t part_length;
	struct buf before, after; /* the lines that it replaces, and those that it leaves there */
};

struct patch {
	struct patch_file *files;
	size_t count; /* at least 1 */
};

/* After a failure there is nothing to clear. */
int patch_parse(const char *text, size_t max_files, struct patch *patch, struct error *err);
void patch_clear(struct patch *patch);

#endif
