#include "agent/chat/turn/loop_guard.h"

#include <string.h>
#include <sys/param.h>

#include "lib/text.h"
#include "protocol/tools/catalog.h"

#define LONG_WAIT_S 10

struct digest
loop_guard_digest(const char *tool, const json_t *arguments)
{
	char *sorted = json_format_sorted(arguments), *text = xasprintf("%s %s", tool, sorted);
	struct digest digest = secret_digest(text);

	free(text);
	free(sorted);
	return digest;
}

size_t
loop_guard_note(struct loop_guard *guard, const char *tool, const json_t *arguments)
{
	const struct tool *declared = catalog_find(tool);
	size_t most = 1;

	/* Waiting for a long job looks the same each time. */
	if (tool_has_chat_trait(declared, CHAT_POLLS) &&
	    json_number_value(tool_argument(declared, arguments, PARAM_SECONDS)) >= LONG_WAIT_S)
		return 1;
	memmove(
	    &guard->recent[1], &guard->recent[0], sizeof(guard->recent) - sizeof(guard->recent[0]));
	guard->recent[0] = loop_guard_digest(tool, arguments);
	guard->count = MIN(guard->count + 1, COUNT_OF(guard->recent));
	for (size_t cycle = 1; cycle <= LOOP_GUARD_LONGEST_CYCLE; cycle++) {
		size_t length = cycle;

		while (length < guard->count &&
		    text_equal(guard->recent[length].text, guard->recent[length - cycle].text))
			length++;
		most = MAX(most, length / cycle);
	}
	return most;
}
