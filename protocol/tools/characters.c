#include "protocol/tools/characters.h"

int
characters_check(const json_t *arguments, const char *name, size_t max, struct error *err)
{
	size_t count = 0;

	for (const char *at = json_get_text(arguments, name); at != NULL && *at != '\0'; at++)
		count += ((unsigned char)*at & 0xc0) != 0x80;
	if (count > max)
		return error_set(err, ERR_BAD_REQUEST,
		    "\"%s\" is too long: %zu characters, and the limit is %zu", name, count, max);
	return 0;
}
