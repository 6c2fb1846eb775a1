/* Which files git tracks, read from its index. Nothing is run. */
#ifndef PROTOCOL_GIT_INDEX_H
#define PROTOCOL_GIT_INDEX_H

#include "lib/buf.h"
#include "lib/format/json.h"

/* The value of FACT_TRACKED for `path`, in the work tree whose top is `top`. Both are real paths.
 */
json_t *git_index_observe(const char *top, const char *path);

/* The same of an index's bytes, for a path from the top. `hash_bytes` is 20, or 32 for SHA-256. */
json_t *git_index_search(const struct buf *index, size_t hash_bytes, const char *path);

#endif
