/*
 * What every client's search leaves out: that which a repository's own files have git ignore, and
 * none of ripgrep's takes back. Where programs could read those files differently, nothing is.
 */
#ifndef PROTOCOL_SEARCH_IGNORE_RULES_H
#define PROTOCOL_SEARCH_IGNORE_RULES_H

#include "lib/buf.h"

/* Those in force in one folder: a plain value. Start from { 0 } above the file system's root. */
struct ignore_rules {
	const struct gitignore *git, *ripgrep;
	bool in_repository;
};

/*
 * Those of a folder, from its parent's and its marks (listings.h). They borrow from `owner`, which
 * starts empty and is freed with ignore_rules_free().
 */
struct ignore_rules ignore_rules_enter(
    struct ignore_rules rules, const char *folder, unsigned marks, struct buf *owner);
void ignore_rules_free(struct buf *owner);

/* For the real path of an entry of that folder. */
bool ignore_rules_match(const struct ignore_rules *rules, const char *path, bool is_folder);

#endif
