/* Tells from a command's output, or from a write that it attempts, whether the sandbox stopped it.
 */
#ifndef AGENT_SANDBOX_DIAGNOSE_H
#define AGENT_SANDBOX_DIAGNOSE_H

#include "agent/sandbox/backend.h"

/*
 * A sentence that names what was stopped and the way out, which the caller frees; or NULL.
 * An error counts only if it names something that the sandbox forbids and the user could do.
 */
char *diagnose_output(const struct plan *plan, const struct sandbox_backend *backend,
    const char *cwd, const char *output, size_t length, bool writes_are_watched);

/* The same for a write that is yet to be made: see sandbox_write_note(). */
char *diagnose_write(const struct plan *plan, const struct sandbox_backend *backend,
    const char *path, bool changes_folder, const struct timespec *started);

#endif
