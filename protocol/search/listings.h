/*
 * What folders hold, kept for as long as their times show no change: to look at those costs a
 * fraction of listing a tree again. For one thread.
 */
#ifndef PROTOCOL_SEARCH_LISTINGS_H
#define PROTOCOL_SEARCH_LISTINGS_H

#include "lib/buf.h"

#define LISTING_MAX_ENTRIES 50000

/* Entries that tell a search what to leave out. */
enum listing_mark {
	MARK_GIT = 1 << 0,
	MARK_GITIGNORE = 1 << 1,
	MARK_IGNORE = 1 << 2,
	MARK_RGIGNORE = 1 << 3,
};

/* Each name ends with a NUL. Links, special files and .git are left out. */
struct listing {
	struct buf folders, files;
	struct buf secrets; /* the files of secrets, which `files` lacks */
	unsigned marks;
	bool is_cut; /* it has more than LISTING_MAX_ENTRIES */
};

/* For a real path. Borrowed until the next call; NULL if the folder cannot be listed. */
const struct listing *listings_get(const char *root, const char *folder);

/* The marks alone, without listing it. */
unsigned listings_marks(const char *folder);

/* A real path as a policy's rules see it: relative if it lies below `root`. */
const char *listings_name(const char *root, const char *path);

#endif
