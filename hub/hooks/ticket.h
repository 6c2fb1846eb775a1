/* The tickets with which `signalbox exec` has a cleared command run. */
#ifndef HUB_HOOKS_TICKET_H
#define HUB_HOOKS_TICKET_H

#include "hub/hooks/use.h"

/* Makes the use TICKETED. If too many are, the oldest ends. */
void ticket_issue(struct use *use);

/* HOOKS_EXEC. After 0 the request is answered. */
int ticket_redeem(const struct exchange *exchange, struct error *err);

/* Whether the command with that audit entry has redeemed its ticket, and now runs contained. */
bool ticket_runs_contained(const struct hub *hub, long long command);

/*
 * The client says that it has run the command with that audit entry. Returns whether it did so
 * without its ticket, which is then recorded. `exit_code` may be NULL.
 */
bool ticket_note_run(struct hub *hub, long long command, json_t *exit_code);

#endif
