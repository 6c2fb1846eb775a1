/* The three verdicts. Code outside policy/ gets them from policy/judge.h. */
#ifndef POLICY_RULES_VERDICT_H
#define POLICY_RULES_VERDICT_H

/* From the most lenient to the strictest. */
enum verdict {
	VERDICT_ALLOW,
	VERDICT_CONFIRM,
	VERDICT_DENY,
};

static inline const char *
verdict_name(enum verdict verdict)
{
	return verdict == VERDICT_ALLOW ? "allow" : verdict == VERDICT_CONFIRM ? "confirm" : "deny";
}

#endif
