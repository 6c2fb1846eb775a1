/*
 * What "always" remembers. A grant serves one token, or all of the person's own clients. It holds
 * in one folder and that folder's other worktrees, or in every workspace.
 */
#ifndef HUB_GRANTS_GRANTS_H
#define HUB_GRANTS_GRANTS_H

#include "hub/exec/call_input.h"
#include "policy/judge.h"

/* The `root` of a grant that holds everywhere starts with this. */
#define GRANT_EVERY_WORKSPACE "every workspace"

struct grant {
	long long id; /* 0 if there is none, as while the store is out of order */
	bool is_exact;
};

/*
 * One that covers a part of the call; where several scopes do, the first one's. What was granted to
 * a contained line counts only for such a line.
 */
struct grant grants_find(struct hub *hub, const struct call_input *input,
    const struct judged_part *part, bool is_contained);

/* Whether a file tool's call asks, and grants for folders answer all of that. */
bool grants_cover_reading(
    struct hub *hub, const struct call_input *input, const struct judgement *judgement);

/* How "always" was answered. Zeroed, it is exact, for the call's repository, and for good. */
struct grant_terms {
	const char *prefix; /* for the parts that it covers, or NULL */
	bool proposed;      /* by their scopes, for the parts that have any */
	bool everywhere;
	double for_s;
};

/* What became of the parts that ask. */
struct remembered {
	bool some, all;
	bool outlasted; /* a grant that was there already holds for longer than `for_s` */
};

/* Remembers each part that asks and can be remembered. After -1 nothing is stored. */
int grants_add(struct hub *hub, const struct call_input *input, const struct judgement *judgement,
    const struct grant_terms *terms, struct remembered *remembered, struct error *err);

/* The yes to a workspace's secret files. */
bool grants_cover_secrets(struct hub *hub, const struct call_input *input);
int grants_add_secrets(struct hub *hub, const struct call_input *input,
    const struct grant_terms *terms, struct error *err);

#endif
