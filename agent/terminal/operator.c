#include "agent/terminal/operator.h"

#include "agent/terminal/table.h"
#include "agent/terminal/waiter.h"
#include "lib/base64.h"
#include "protocol/tools/catalog.h"

struct watching {
	struct waiter waiter;
	uint64_t since;
};

static void
send_bytes(struct waiter *waiter)
{
	const struct terminal *terminal = waiter->terminal;
	const struct ring *ring = &terminal->bytes;
	uint64_t since = ((const struct watching *)waiter)->since;
	struct buf bytes = { 0 };

	ring_copy(ring, since > ring_start(ring) ? since : ring_start(ring), ring->end, &bytes);
	char *data = base64_encode(bytes.data, bytes.length);
	job_succeed(waiter_free(waiter),
	    json_build("{s:s, s:I, s:b}", "data", data, "next", (json_int_t)ring->end, "exited",
		terminal->phase == PHASE_EXITED));
	free(data);
	buf_free(&bytes);
}

static void
on_event(struct waiter *waiter, enum terminal_event event)
{
	if (event == TERMINAL_EXITED)
		send_bytes(waiter);
}

void
operator_output(struct agent *agent, struct job *job, const json_t *arguments)
{
	static const struct waiter_kind kind = { on_event, send_bytes, send_bytes };
	struct terminal *terminal = terminals_find_for(agent, job, arguments);
	double wait_s = json_get_number(arguments, "wait", 0);

	if (terminal == NULL)
		return;
	if (wait_s < 0 || wait_s > WAIT_MAX_S) {
		job_failf(
		    job, ERR_BAD_REQUEST, "\"wait\" must be from 0 to %d seconds", WAIT_MAX_S);
		return;
	}
	struct watching *watching = waiter_new(sizeof(*watching), &kind, terminal, job, wait_s);
	watching->since = terminals_offset(arguments, "since");
	if (watching->since != terminal->bytes.end || terminal->phase == PHASE_EXITED)
		send_bytes(&watching->waiter);
}

void
operator_type(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct terminal *terminal = terminals_find_for(agent, job, arguments);
	const json_t *data = json_object_get(arguments, "data");
	struct buf bytes = { 0 };
	struct error err;

	if (terminal == NULL)
		return;
	if (json_string_length(data) > TERMINAL_INPUT_MAX_BYTES)
		job_failf(job, ERR_TOO_LARGE, "\"data\" is over the limit of %zu KiB",
		    TERMINAL_INPUT_MAX_BYTES >> 10);
	else if (!json_is_string(data) ||
	    !base64_decode(&bytes, json_string_value(data), json_string_length(data)))
		job_failf(job, ERR_BAD_REQUEST, "\"data\" must be the keystrokes in base64");
	else if (terminal_type(terminal, buf_text(&bytes), bytes.length, &err) == -1)
		job_fail(job, &err);
	else
		job_succeed(job, json_text("Sent"));
	buf_free(&bytes);
}

void
operator_resize(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct terminal *terminal = terminals_find_for(agent, job, arguments);
	json_int_t columns = json_get_integer(arguments, "columns", 0);
	json_int_t rows = json_get_integer(arguments, "rows", 0);

	if (terminal == NULL)
		return;
	if (columns < 2 || rows < 2) {
		job_failf(
		    job, ERR_BAD_REQUEST, "\"columns\" and \"rows\" must be integers from 2 up");
		return;
	}
	terminal_resize(terminal, columns < SCREEN_MAX_COLUMNS ? (int)columns : SCREEN_MAX_COLUMNS,
	    rows < SCREEN_MAX_ROWS ? (int)rows : SCREEN_MAX_ROWS);
	job_succeed(job, json_text("Resized"));
}
