#include "agent/contain/linux/filter.h"

#include <errno.h>
#include <string.h>

#include "agent/sandbox/linux/seccomp_code.h"

/* Since Linux 5.19. Without it, a timer's signal would start a slow call again and again. */
#define FLAG_WAIT_KILLABLE_RECV (1U << 5)

/* The calls that came after Linux 6.12 may get around these rules, so they do not exist here. */
#define FIRST_UNKNOWN_CALL 463
#define LAST_UNKNOWN_CALL 511

#define OPTIMIZE_AS_TREE 2

struct filter {
	struct seccomp_code code;
};

static bool
is_last(const struct trap_rule *rule)
{
	return rule->number == 0 && rule->handle == NULL && rule->error == 0;
}

static int
add_rule(scmp_filter_ctx context, const struct trap_rule *rule)
{
	struct scmp_arg_cmp tests[COUNT_OF(rule->when)];
	unsigned count = 0;

	if (rule->number < 0)
		return 0;
	for (; count < COUNT_OF(tests) && rule->when[count].mask != 0; count++) {
		const struct trap_condition *when = &rule->when[count];

		tests[count] = when->differs
		    ? SCMP_CMP(when->argument, SCMP_CMP_NE, when->value)
		    : SCMP_CMP(when->argument, SCMP_CMP_MASKED_EQ, when->mask, when->value);
	}
	return seccomp_rule_add_array(context,
	    rule->handle != NULL ? SCMP_ACT_NOTIFY : SCMP_ACT_ERRNO((unsigned)rule->error),
	    rule->number, count, tests);
}

/* Returns 0 or a negative errno value, as libseccomp does. */
static int
add_rules(scmp_filter_ctx context, const struct trap_family *const *families, bool contains)
{
	/* Another architecture's table would number the calls differently. */
	int status = seccomp_attr_set(
	    context, SCMP_FLTATR_ACT_BADARCH, contains ? SCMP_ACT_ERRNO(ENOSYS) : SCMP_ACT_ALLOW);

	if (status == 0)
		status = seccomp_attr_set(context, SCMP_FLTATR_CTL_OPTIMIZE, OPTIMIZE_AS_TREE);
	for (; *families != NULL; families++)
		for (const struct trap_rule *rule = (*families)->rules;
		     !is_last(rule) && status == 0; rule++)
			status = add_rule(context, rule);
	if (!contains)
		return status;
	for (int number = FIRST_UNKNOWN_CALL; number <= LAST_UNKNOWN_CALL && status == 0; number++)
		status = add_rule(context, &(struct trap_rule){ number, .error = ENOSYS });
	return status;
}

struct filter *
filter_new(const struct trap_family *const *families, bool contains, struct error *err)
{
	scmp_filter_ctx context = seccomp_init(SCMP_ACT_ALLOW);
	struct filter *filter = xmalloc(sizeof(*filter));
	int status = context != NULL ? add_rules(context, families, contains) : -ENOSYS;

	if (status == 0)
		status = seccomp_code_export(&filter->code, context);
	seccomp_release(context);
	if (status == 0)
		return filter;
	error_set(err, ERR_FAILED, "this system cannot filter system calls with seccomp (%s)",
	    strerror(-status));
	free(filter);
	return NULL;
}

void
filter_free(struct filter *filter)
{
	free(filter);
}

int
filter_install(const struct filter *filter)
{
	return seccomp_code_install(&filter->code, FLAG_WAIT_KILLABLE_RECV);
}

static bool
holds(const struct trap_condition *when, const struct seccomp_data *call)
{
	return ((call->args[when->argument] & when->mask) == when->value) != when->differs;
}

const struct trap_rule *
filter_match(const struct trap_family *family, const struct seccomp_data *call)
{
	for (const struct trap_rule *rule = family->rules; !is_last(rule); rule++)
		if (rule->number == call->nr && rule->handle != NULL &&
		    holds(&rule->when[0], call) && holds(&rule->when[1], call))
			return rule;
	return NULL;
}
