/* What "always" remembers: for one caller and one workspace's root, a part or a prefix. */
#ifndef HUB_GATE_GRANTS_H
#define HUB_GATE_GRANTS_H

#include "hub/core/context.h"
#include "policy/judge.h"

struct grant {
	long long id; /* 0 if there is none, as while the store is out of order */
	bool is_exact;
};

/* One that covers the part. What was granted to a contained line counts only for such a line. */
struct grant grants_find(struct hub *hub, const char *caller, const char *root,
    const struct judged_part *part, bool is_contained);

/* The yes to a workspace's secret files. The operator and the user's own clients share one. */
bool grants_cover_secrets(struct hub *hub, const char *caller, const char *root);
int grants_add_secrets(struct hub *hub, const char *caller, const char *root, struct error *err);

/*
 * The ways in which "always" can be answered, as a new array of {prefix, covers, more, whole}: the
 * exact one first, whose `prefix` is null. Empty if nothing can be remembered. See docs/api.md.
 */
json_t *grants_offer(const struct judgement *judgement);

/* Of the parts that ask. */
enum remembered {
	REMEMBERED_NOTHING,
	REMEMBERED_PART,
	REMEMBERED_ALL,
};

/*
 * Remembers each part that asks and can be remembered: by `prefix` (which may be NULL) if that
 * covers it, or else exactly. After -1 nothing is stored.
 */
int grants_add(struct hub *hub, const char *caller, const char *root,
    const struct judgement *judgement, const char *prefix, enum remembered *remembered,
    struct error *err);

json_t *grants_list(struct hub *hub, struct error *err);
int grants_revoke(struct hub *hub, const char *id, struct error *err);

#endif
