#include "agent/chat/turn/loop_guard.h"

#include <string.h>
#include <sys/param.h>

#include "lib/text.h"

struct digest
repeats_digest(const char *tool, const json_t *arguments)
{
	char *sorted = json_format_sorted(arguments), *text = xasprintf("%s %s", tool, sorted);
	struct digest digest = secret_digest(text);

	free(text);
	free(sorted);
	return digest;
}

size_t
repeats_note(struct repeats *repeats, const char *tool, const json_t *arguments)
{
	size_t most = 1;

	/* Waiting for a long job looks the same each time. */
	if (text_equal(tool, "terminal_read") && json_get_number(arguments, "wait", 0) >= 10)
		return 1;
	memmove(&repeats->recent[1], &repeats->recent[0],
	    sizeof(repeats->recent) - sizeof(repeats->recent[0]));
	repeats->recent[0] = repeats_digest(tool, arguments);
	repeats->count = MIN(repeats->count + 1, COUNT_OF(repeats->recent));
	for (size_t cycle = 1; cycle <= REPEATS_LONGEST_CYCLE; cycle++) {
		size_t length = cycle;

		while (length < repeats->count &&
		    text_equal(repeats->recent[length].text, repeats->recent[length - cycle].text))
			length++;
		most = MAX(most, length / cycle);
	}
	return most;
}
