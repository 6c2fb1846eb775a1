/* Whatever an .envrc prints gives variables that an environment can hold. */
#include "agent/spawn/variables.h"

#include <stdint.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	json_t *variables = variables_parse((const char *)data, size), *value;
	const char *name;

	if (json_object_size(variables) > VARIABLES_MAX)
		abort();
	json_object_foreach(variables, name, value)
		if (*name == '\0' || strchr(name, '=') != NULL || !json_is_string(value))
			abort();
	json_decref(variables);
	return 0;
}
