/* A seccomp filter, compiled once from the families' rules. */
#ifndef AGENT_CONTAIN_LINUX_FILTER_H
#define AGENT_CONTAIN_LINUX_FILTER_H

#include "agent/contain/linux/trap/trap.h"

struct filter;

/* `families` ends with NULL. With `contains`, it refuses the calls that no rule can know. */
struct filter *filter_new(
    const struct trap_family *const *families, bool contains, struct error *err);
void filter_free(struct filter *filter);

/* In a child, under no_new_privs. Returns its listener, or -1 with errno set. */
int filter_install(const struct filter *filter);

/* The first of a family's rules that stops this call, or NULL. */
const struct trap_rule *filter_match(
    const struct trap_family *family, const struct seccomp_data *call);

#endif
