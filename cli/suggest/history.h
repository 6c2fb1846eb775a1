/* The recorded questions and denials, sorted by what they say about a rule. */
#ifndef CLI_SUGGEST_HISTORY_H
#define CLI_SUGGEST_HISTORY_H

#include "cli/client/client.h"
#include "policy/judge.h"

/* Equal calls are kept once: {entry, count, and what the list's comment names}. */
struct history {
	json_t *approved; /* questions that the policy still asks; with the `keys` of their kinds */
	json_t *kept;     /* what must go on asking or being denied; with `level` and `parts` */
	json_t *kinds;    /* by key (cli/suggest/kinds.h) */
	json_t *barred;   /* the families that get no rule */
	json_int_t question_count;
};

/* Reads at most --limit of the latest questions, and as many denials. Clear it in any case. */
int history_read(
    struct history *history, struct client *client, const struct policy *policy, struct error *err);
void history_clear(struct history *history);

/* Whether that policy is laxer about some part of a call in `kept`. */
bool history_is_loosened(const struct history *history, const struct policy *policy);

#endif
