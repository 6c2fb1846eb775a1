/* Whether one change may be made. Start from `{ .watch = { reach, refusals } }`. */
#ifndef AGENT_CONTAIN_GUARDS_RULES_H
#define AGENT_CONTAIN_GUARDS_RULES_H

#include "agent/contain/guards/roles.h"
#include "agent/contain/guards/survey.h"
#include "agent/contain/guards/watch.h"

/* One command's. */
struct rules {
	struct watch watch;
	struct survey *survey;
	pid_t configurer; /* the last to install a config */
};

/* A change, as it is being judged. */
struct hearing {
	const struct change *change;
	struct role role;    /* of `at`; ROLE_NONE outside the workspace */
	bool in_checkout;    /* its process makes one (checkout.h) */
	bool in_task;        /* with no lock, whose removal would tell its end */
	bool in_tree;        /* and the change is part of that */
	bool moves_own_lock; /* `from` is a lock that the command took */
	char *refusal;       /* with GUARD_FAIL, a phrase to free; NULL if it would fail anyway */
};

enum guard_verdict rules_judge(struct rules *rules, struct hearing *hearing);

#endif
