/*
 * When each client's hook last fired, and what last went wrong, from small files in the state
 * folder. Needs no hub. A note that cannot be written is dropped: it must not stop a call.
 */
#ifndef CLI_HOOK_LAST_RUN_H
#define CLI_HOOK_LAST_RUN_H

#include <stdbool.h>
#include <stdint.h>

/* Times are milliseconds since 1970. */
struct last_run {
	int64_t fired_ms; /* 0: never */
	char *problem; /* NULL if there was none, or it has passed; escape it before showing it */
	int64_t problem_ms;
};

/* `client` is a name as hook_client_name() gives it. */
void last_run_read(const char *state_dir, const char *client, struct last_run *run);
void last_run_clear(struct last_run *run);

void last_run_note_fired(const char *state_dir, const char *client);

/* Why a call could not be judged; NULL once one has been. */
void last_run_note_problem(const char *state_dir, const char *client, const char *problem);

/*
 * A session in which the client ran a command without our rewrite. That is the client's problem
 * until a wrapped command of a later session is reported.
 */
void last_run_note_unwrapped(const char *state_dir, const char *client, const char *session);
void last_run_note_wrapped(const char *state_dir, const char *client);
bool last_run_is_unwrapped(const char *state_dir, const char *client, const char *session);

#endif
