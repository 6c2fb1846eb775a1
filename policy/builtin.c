/* The policies of conf/, which the build embeds. */
#include <strings.h>

#include "lib/spelling.h"
#include "lib/text.h"
#include "policy/loading.h"

extern const char policy_cautious_text[], policy_trusting_text[], policy_strict_text[];

static const struct builtin_policy builtins[] = {
	{ "default", "built-in conf/policy.yaml", policy_builtin_text },
	{ "cautious", "built-in conf/policy-cautious.yaml", policy_cautious_text },
	{ "trusting", "built-in conf/policy-trusting.yaml", policy_trusting_text },
	{ "strict", "built-in conf/policy-strict.yaml", policy_strict_text },
};

const char *
builtin_nearest(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(builtins); i++)
		if (spelling_is_near(name, builtins[i].name))
			return builtins[i].name;
	return NULL;
}

const struct builtin_policy *
builtin_find(const char *name, struct error *err)
{
	for (size_t i = 0; i < COUNT_OF(builtins); i++)
		if (strcasecmp(name, builtins[i].name) == 0)
			return &builtins[i];

	char *shown = text_escaped(name, 100);
	const char *nearest = builtin_nearest(name);

	if (nearest != NULL)
		error_set(err, ERR_BAD_REQUEST,
		    "there is no built-in policy \"%s\"; did you mean %s?", shown, nearest);
	else
		error_set(err, ERR_BAD_REQUEST,
		    "there is no built-in policy \"%s\"; they are " POLICY_BUILTIN_NAMES, shown);
	free(shown);
	return NULL;
}

const char *
policy_builtin_source(const char *name, struct error *err)
{
	const struct builtin_policy *builtin = builtin_find(name, err);

	return builtin != NULL ? builtin->text : NULL;
}
