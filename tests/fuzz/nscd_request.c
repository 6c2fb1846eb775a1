/* Any bytes must get no answer, or a whole one whose strings are as long as its head says. */
#include <stdint.h>
#include <string.h>

#include "agent/contain/linux/sockets/account.h"

/* An answer begins with nine numbers. These are the sizes of the strings that follow. */
#define HEAD_NUMBERS 9
static const size_t sizes_at[] = { 2, 3, 6, 7, 8 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void
check(const struct buf *answer)
{
	uint32_t head[HEAD_NUMBERS];
	size_t at = sizeof(head);

	if (answer->length < sizeof(head))
		abort();
	memcpy(head, buf_text(answer), sizeof(head));
	for (size_t i = 0; head[1] != 0 && i < COUNT_OF(sizes_at); at += head[sizes_at[i++]])
		if (strlen(buf_text(answer) + at) + 1 != head[sizes_at[i]])
			abort();
	if (at != answer->length)
		abort();
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct account own = { { .pw_name = "ada", .pw_uid = 4321, .pw_dir = "/" } };
	struct buf answer = { 0 };
	bool is_whole = account_answer(&own, data, size, &answer);

	if (answer.length > 0 && !is_whole)
		abort();
	if (answer.length > 0)
		check(&answer);
	buf_free(&answer);
	return 0;
}
