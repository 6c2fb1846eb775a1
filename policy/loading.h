/* The steps of loading a policy file, for the files of this folder. */
#ifndef POLICY_LOADING_H
#define POLICY_LOADING_H

#include "lib/format/yaml.h"
#include "policy/policy.h"
#include "policy/rules/rule.h"

/* In keys.c. Fills `err` with "NAME:LINE: …" and returns -1. */
int policy_fail_at(const struct policy *policy, int line, struct error *err, const char *format,
    ...) PRINTF_LIKE(4, 5);

/* `keys` has a blank between two. `what` names the map in an error. */
int keys_check(const struct policy *policy, const struct node *map, const char *what,
    const char *keys, struct error *err);

/* Each reads one block of the file. The last two do nothing for NULL. */
int keys_read_rule(
    struct policy *policy, const struct node *node, struct rule *rule, struct error *err);
int keys_read_assignments(struct policy *policy, const struct node *list, struct error *err);
int keys_read_backend(struct policy *policy, const struct node *node, struct error *err);

/* In examples.c. `list` may be NULL. With `checks`, each example must reach the rule. */
int examples_read(const struct policy *policy, struct rule *rule, const struct node *list,
    bool checks, struct error *err);

/* In builtin.c. */
struct builtin_policy {
	const char *name; /* as in `extends` */
	const char *file; /* as its rules are shown */
	const char *text;
};

/* By its name, in any letter case. An error lists the names, and has no line. */
const struct builtin_policy *builtin_find(const char *name, struct error *err);

/* The built-in policy that `name` is a misspelling of, or NULL. */
const char *builtin_nearest(const char *name);

#endif
