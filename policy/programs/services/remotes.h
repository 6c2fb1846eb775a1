/* What is known of a repository's remotes (FACT_REMOTES), and the findings that rest on that. */
#ifndef POLICY_PROGRAMS_SERVICES_REMOTES_H
#define POLICY_PROGRAMS_SERVICES_REMOTES_H

#include "policy/context/findings.h"

/* The fact for `dir`, on which the verdict now rests; NULL outside the workspace's repository. */
const json_t *remotes_at(struct eval *eval, const struct workdir *dir);

/* Whether that list of the fact holds the name. */
bool remotes_list(const json_t *remotes, const char *list, const char *name);

/* Whether a remote is on `host` and at `path`, both in lower case. NULL stands for any. */
bool remotes_lead_to(const json_t *remotes, const char *host, const char *path);

/* Sets `reads_service`, unless the command does more, or commands can change the remotes. */
void remotes_note_read(struct eval *eval, struct findings *findings);

/* Sets `action`. `name` and `extent` are as for eval_action_scope(). */
void remotes_note_action(
    struct eval *eval, struct findings *findings, const char *name, const char *extent);

#endif
