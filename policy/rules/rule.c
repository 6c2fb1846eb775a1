#include "policy/rules/rule.h"

#include <string.h>

bool
rule_name_holds(const struct pattern *key, const char *name, struct pattern_budget *budget)
{
	if (name == NULL)
		name = "";
	return key == NULL || pattern_found(key, name, strlen(name), budget);
}

int
rule_file_error(const struct policy *policy, int line, struct error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *cause = xvasprintf(format, args);
	va_end(args);
	error_set(err, ERR_BAD_REQUEST, "%s:%d: %s", policy->name, line > 0 ? line : 1, cause);
	free(cause);
	return -1;
}
