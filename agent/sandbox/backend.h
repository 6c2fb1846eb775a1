/* What enforces a plan on one operating system. Its code is in a folder named for that system. */
#ifndef AGENT_SANDBOX_BACKEND_H
#define AGENT_SANDBOX_BACKEND_H

#include "agent/sandbox/plan.h"
#include "lib/format/json.h"

struct sandbox_backend;
struct event_base;
struct timespec;

/* What the back end needs of the system: its name, and the versions that have it. */
extern const char sandbox_backend_name[], sandbox_backend_requirement[];

/* NULL if this system cannot confine. `plan` is borrowed for good, and may grow. */
struct sandbox_backend *sandbox_backend_new(const struct plan *plan, struct event_base *base);
void sandbox_backend_free(struct sandbox_backend *backend);

/* Call these before a path is write-protected, and after any path has been guarded. */
void sandbox_backend_prepare_guard(const struct sandbox_backend *backend, const char *path);
void sandbox_backend_update(struct sandbox_backend *backend);

/* Confines the calling process for good. Returns -1 with errno set. */
int sandbox_backend_enter(const struct sandbox_backend *backend);
void sandbox_backend_allow_ptys(const struct sandbox_backend *backend);

/* Appends a sentence for each way in which it falls short of the plan. */
void sandbox_backend_add_warnings(const struct sandbox_backend *backend, json_t *warnings);

/* For telling why a command failed. */

enum sandbox_backend_limit {
	LIMIT_NONE,
	LIMIT_FIXED_FOLDER, /* no entry can be added to its folder, or removed */
	LIMIT_NEW_FOLDER,   /* it is writable only for programs started since its folder was made */
};

/*
 * What can stop a write that the plan allows. `existing` is the file or folder that it changes.
 * `started` is when the program entered the sandbox, or NULL if the write is known to have failed.
 */
enum sandbox_backend_limit sandbox_backend_write_limit(const struct sandbox_backend *backend,
    const char *path, const char *existing, const struct timespec *started);

bool sandbox_backend_allows_device(const char *path);
bool sandbox_backend_stops_signals(const struct sandbox_backend *backend);

#endif
