/* What is to happen to a call: the policy's verdict, then grants, then the caller's mode. */
#ifndef HUB_GATE_DECISION_H
#define HUB_GATE_DECISION_H

#include "hub/workspace/registry.h"
#include "policy/judge.h"

/* A call as the gate judges it. It owns its members; clear it with case_clear(). */
struct gate_case {
	struct identity who;
	char *tool_name;
	const struct tool *tool; /* NULL for a third party's */
	json_t *arguments;
	char *workspace, *root, *home; /* each may be NULL */
	char *owner;                   /* who registered the workspace */
	bool facts_checked;
	bool foreign;     /* it goes to the backend `who.via`, whose rules alone apply */
	json_t *facts;    /* known so far */
	json_t *approved; /* as keys, the identities of parts that the operator approved for this
			     call */
};

struct ruling {
	enum verdict by_policy;     /* before grants and mode */
	struct judgement judgement; /* after them */
};

/* `workspace` may be NULL. `arguments` is borrowed. */
void case_init(struct gate_case *gate_case, const struct identity *who, const char *tool_name,
    json_t *arguments, const struct workspace *workspace);
void case_clear(struct gate_case *gate_case);

/* Whether one is a retry of the other: the same caller in the same mode asks for the same. */
bool case_equal(const struct gate_case *a, const struct gate_case *b);

/* Adds the real facts that an agent answered with. */
void case_learn(struct gate_case *gate_case, json_t *facts);

/* The shell line that the call carries or will run, as a JSON string; or NULL. */
json_t *case_command(const struct gate_case *gate_case);

/* What a grant is tied to: the root, or the name of a workspace without one. The caller frees it.
 */
char *case_grant_root(const struct gate_case *gate_case);

bool case_lifts_sandbox(const struct gate_case *gate_case);

/* The policies' verdict alone: by a backend's path, the stricter of its file's and the hub's. */
void case_judge(const struct hub *hub, const struct gate_case *gate_case, struct judgement *out);

/* Replaces what `ruling` held. */
void ruling_make(struct hub *hub, const struct gate_case *gate_case, struct ruling *ruling);

/* Whether the verdict could change once the agent has looked at its files. */
bool judgement_rests_on_guesses(const struct judgement *judgement);

#endif
