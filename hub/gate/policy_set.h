/* The policy files in force. They are read at the start and on request, never by a change. */
#ifndef HUB_GATE_POLICY_SET_H
#define HUB_GATE_POLICY_SET_H

#include "hub/exec/call_input.h"
#include "hub/gate/policy_read.h"
#include "policy/judge.h"

/* A pointer to one is good until the loop turns, since a reload replaces them all. */
struct policy_file {
	const char *path; /* NULL for the built-in policy */
	const char *name;
	struct policy *policy;
	json_t *digests; /* of it and the files that it extends; see policies_read() */
	json_t *warnings;
};

struct policies {
	struct policy_file *files; /* the main one, and then those of --proxy */
	size_t count;
	json_t *guards; /* see struct hub */
};

/* It touches nothing of a running hub, so it may run on a thread. */
struct policies *policies_load(const struct hub_options *options, struct error *err);
void policies_free(struct policies *policies);

/* Puts them in force, in place of those before. */
void policies_install(struct hub *hub, struct policies *policies_take);

/* The file that governs the hub's own tools. */
const struct policy_file *policies_main(const struct hub *hub);

/* The file that defines that backend, or NULL. */
const struct policy_file *policies_of_backend(const struct hub *hub, const char *name);

/*
 * In policy_verdict.c. The policies' verdict alone: by a backend's path, the stricter of its file's
 * and the hub's.
 */
void policies_judge(const struct hub *hub, const struct call_input *input, struct judgement *out);

/* Whether one of those that judge the call has a rule with `contained: true`. */
bool policies_contain(const struct hub *hub, const struct call_input *input);

/* False if the caller can never be allowed the tool. The main policy governs no proxied call. */
bool policies_may_admit(
    const struct hub *hub, const struct caller *who, bool proxied, const char *tool);

/* {name, path, rules, changed, warnings}; `changed` says that one of its files now differs. */
json_t *policies_describe(const struct hub *hub, const struct policy_file *file);

/* The file that a hub with these options reads as its main one; NULL for the built-in policy. */
const char *policies_main_path(const struct hub_options *options);

/* Fails if that file was saved under a slightly different name, such as policy.yml. */
int policies_check_name(const struct hub_options *options, struct error *err);

#endif
