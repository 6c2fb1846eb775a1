/*
 * The state folder: how the programs of one user find each other. Each running hub or agent holds
 * a lock on a file in run/, so a file left by a crash is never mistaken for a live program.
 */
#ifndef PROTOCOL_STATE_DIR_H
#define PROTOCOL_STATE_DIR_H

#include <sys/types.h>

#include "lib/error.h"

#define STATE_TOKEN_FILE "operator.token"
#define STATE_HUB "hub"
#define STATE_AGENT "agent"
#define STATE_HOLD_PREFIX                                                       \
	"run/hold-" /* and an agent's PID: the FIFO by which an editor holds it \
		     */

struct state_lock;

/* Creates the folder with mode 0700 if need be, and returns its real path. */
char *state_prepare(const char *folder, struct error *err);

/* Fails if the folder's disk is full, or all but. */
int state_check_room(const char *folder, struct error *err);

/* Shows that this process runs. Only one hub can use a folder: a second gets ERR_CONFLICT. */
struct state_lock *state_lock_hub(const char *folder, int port, struct error *err);

/* This one also clears up after dead agents, and begins the journal of lib/os/file_journal.h. */
struct state_lock *state_lock_agent(const char *folder, struct error *err);
void state_lock_free(struct state_lock *lock);

/* The running hub's process and port, or 0. The hub must not ask: that drops its lock. */
pid_t state_hub(const char *folder, int *port);

/* The running agents; the array ends with 0, and the caller frees it. */
pid_t *state_agents(const char *folder);

/*
 * The same for STATE_HUB or STATE_AGENT, with those too whose folder was deleted, moved or replaced
 * since they started. It looks at every process.
 */
pid_t *state_find_all(const char *folder, const char *program);

/* The token in a file, without the blanks around it. */
char *state_read_token(const char *path, struct error *err);

/*
 * The operator's token, if `hub_url` is this folder's running hub; else NULL, so that it is never
 * sent to some other program that holds the port.
 */
char *state_operator_token(const char *folder, const char *hub_url);

#endif
