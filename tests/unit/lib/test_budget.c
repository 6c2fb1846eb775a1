/* Turns, and the ceiling on what is unsent. */
#include <event2/event.h>

#include "lib/budget.h"
#include "lib/buf.h"
#include "lib/loop.h"
#include "tests/unit/unit.h"

static struct budget_share shares[8];
static struct buf heard;

static void
on_resume(void *share)
{
	buf_printf(&heard, "+%td", (struct budget_share *)share - shares);
	budget_hold(share, BUDGET_BYTES / 2);
}

static void
on_evict(void *share)
{
	buf_printf(&heard, "-%td", (struct budget_share *)share - shares);
}

static int
reset(void **state UNUSED)
{
	for (size_t i = 0; i < COUNT_OF(shares); i++) {
		budget_release(&shares[i]);
		shares[i] = (struct budget_share){ true, on_resume, on_evict, .arg = &shares[i] };
	}
	buf_free(&heard);
	return 0;
}

static void
test_turns_come_in_order_as_room_is_made(void **state)
{
	struct event_base *base = loop_new();

	budget_hold(&shares[0], BUDGET_BYTES);
	for (size_t i = 1; i <= 4; i++)
		budget_wait(&shares[i], base);
	budget_release(&shares[2]);
	budget_hold(&shares[0], BUDGET_SMALL_BYTES);
	assert_false(budget_has_room());
	for (int turns = 0; turns < 3; turns++)
		event_base_loop(base, EVLOOP_ONCE);
	assert_string_equal(buf_text(&heard), "+1+3");
	reset(state);
	assert_true(budget_has_room());
	event_base_free(base);
}

static void
test_past_the_ceiling_the_longest_stalled_reader_goes(void **state UNUSED)
{
	for (size_t i = 0; i < 4; i++)
		budget_hold(&shares[i], BUDGET_BYTES);
	assert_string_equal(buf_text(&heard), "");
	budget_note_progress(&shares[0]);
	budget_hold(&shares[4], BUDGET_BYTES);
	assert_string_equal(buf_text(&heard), "-1");
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_turns_come_in_order_as_room_is_made),
		cmocka_unit_test_teardown(
		    test_past_the_ceiling_the_longest_stalled_reader_goes, reset),
	};

	return cmocka_run_group_tests(tests, reset, NULL);
}
