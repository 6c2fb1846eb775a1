/* Telling whether a file still holds what it held. */
#ifndef AGENT_TOOLS_FILES_VERSION_H
#define AGENT_TOOLS_FILES_VERSION_H

#include <sha2.h>
#include <sys/stat.h>

#include "lib/buf.h"
#include "protocol/link.h"

/* Equal texts mean equal contents. It is a digest of them, so no caller may see it. */
struct file_version {
	char text[FILE_VERSION_MAX_BYTES + 1];
};

struct file_version version_of_bytes(const char *bytes, size_t length);

/* The same, for `length` bytes that went into `hash`. */
struct file_version version_of_hash(SHA2_CTX *hash, size_t length);

/* For a file that cannot be read, or with an st_mode of 0 for none. */
struct file_version version_of_status(const struct stat *info);

/* Whether `contents` only add to that version, and leave no line open where it left none. */
bool version_has_grown(const char *version, const struct buf *contents);

#endif
