#include "agent/terminal/read.h"

#include <string.h>
#include <sys/param.h>

#include "agent/terminal/level.h"
#include "agent/terminal/waiter.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/regex.h"
#include "lib/text.h"

/* `until` looks at overlapping windows, which bounds both the cost of a search and a match. */
#define WINDOW_BYTES KIB(8)
#define OVERLAP_BYTES KIB(2)
#define SEARCH_MAX_S 0.25

#define PROMPT_POLL_MIN_S 0.004
#define PROMPT_POLL_MAX_S 0.1

struct reading {
	struct waiter waiter;
	uint64_t since;
	size_t max_bytes;
	bool screen;
	struct regex *until;
	uint64_t search_from;
	bool found;

	struct timer *prompt_poll; /* NULL unless a program that waits for input ends the reading */
	double started_s;
	uint64_t awaited_at; /* 1 + the end of the output, if it waited at the last look; or 0 */
};

const char *
read_state(const struct terminal *terminal)
{
	if (terminal->phase == PHASE_EXITED)
		return "exited";
	if (!terminal_is_busy(terminal))
		return "idle";
	return terminal_awaits_input(terminal) ? "waiting" : "running";
}

/* A reader that takes all that the transcript holds gets it in pieces, with nothing left out. */
static bool
is_streaming(const struct reading *reading)
{
	return reading->max_bytes >= TRANSCRIPT_MAX_BYTES && reading->until == NULL &&
	    !reading->screen;
}

/* At the person's prompt, the unfinished line is what they have not entered yet. */
static bool
shows_unfinished_line(const struct terminal *terminal)
{
	return terminal->phase != PHASE_PROMPT;
}

/* A progress bar stays out of the output until it has its final form. */
static void
publish_last_line(const struct reading *reading, bool awaits_input, json_t *result)
{
	const struct terminal *terminal = reading->waiter.terminal;
	struct buf line = { 0 };

	if (!shows_unfinished_line(terminal))
		return;
	if (awaits_input || reading->found || !transcript_is_redrawing(terminal->transcript)) {
		transcript_publish(terminal->transcript);
		return;
	}
	transcript_unpublished(terminal->transcript, &line);
	const char *progress = line.data + strspn(line.data, "\n");
	if (*progress != '\0' && !reading->screen)
		json_object_set_new(result, "progress",
		    json_bytes(progress, utf8_cut(progress, strlen(progress), 256)));
	buf_free(&line);
}

static void
add_note(const struct reading *reading, const struct buf *output, json_t *result)
{
	struct terminal *terminal = reading->waiter.terminal;
	char *note = level_note(terminal, output);

	if (level_is_held(terminal))
		json_object_set_new(result, "held", json_true());
	if (note == NULL && output->length > 0 && !reading->screen &&
	    screen_is_alternate(terminal->screen))
		note = xstrdup("A full-screen program is running. Read with screen: true.");
	if (note != NULL)
		json_object_set_new(result, "note", json_text(note));
	free(note);
}

/* A reading may start inside a secret. */
static void
set_preceding(const struct reading *reading)
{
	const struct ring *text = transcript_text(reading->waiter.terminal->transcript);
	struct buf before = { 0 };

	if (reading->since <= ring_start(text))
		return;
	ring_copy(text,
	    reading->since - MIN(reading->since - ring_start(text), JOB_PRECEDING_MAX_BYTES),
	    reading->since, &before);
	job_set_preceding(reading->waiter.job, &before);
	buf_free(&before);
}

static void
reply(struct reading *reading)
{
	struct waiter *waiter = &reading->waiter;
	struct terminal *terminal = waiter->terminal;
	const char *state = read_state(terminal);
	json_t *extras = json_build("{}");
	struct buf output = { 0 };
	uint64_t omitted = 0;

	/* After the state, so that a program that waits is never shown without its question. */
	terminal_drain(terminal);
	publish_last_line(reading, text_equal(state, "waiting"), extras);
	if (reading->screen) {
		screen_render(terminal->screen, &output);
		omitted = output.length;
		buf_truncate(&output, utf8_cut(output.data, output.length, reading->max_bytes));
		omitted -= output.length;
	} else {
		omitted = transcript_excerpt(
		    terminal->transcript, reading->since, reading->max_bytes, &output);
		set_preceding(reading);
	}
	if (omitted > 0)
		json_object_set_new(extras, "omitted_bytes", json_integer((json_int_t)omitted));
	if (reading->until != NULL)
		json_object_set_new(extras, "matched", json_boolean(reading->found));
	add_note(reading, &output, extras);

	uint64_t next = transcript_text(terminal->transcript)->end;
	json_t *result = json_build("{s:o, s:I, s:b, s:s, s:o, s:o}", "output",
	    json_bytes(output.data, output.length), "next_index", (json_int_t)next, "running",
	    terminal_is_busy(terminal), "state", state, "exit_code",
	    terminal->exit_code < 0 ? json_null() : json_integer(terminal->exit_code), "cwd",
	    json_text(terminal_cwd(terminal)));
	json_object_update_new(result, extras);
	buf_free(&output);
	if (is_streaming(reading))
		terminal_throttle(terminal, next);
	job_succeed(waiter_free(waiter), result);
}

/* The first offset in [from, to] at which a line starts, or else a character. */
static uint64_t
align(const struct ring *text, uint64_t from, uint64_t to)
{
	for (uint64_t at = from; at < to; at++)
		if (ring_at(text, at) == '\n')
			return at + 1;
	while (from < to && utf8_is_continuation(ring_at(text, from)))
		from++;
	return from;
}

/* Searches from `search_from` to `to`, and moves that up to the last window's overlap. */
static enum regex_result
search_text(struct reading *reading, uint64_t to, const struct buf *unfinished)
{
	const struct ring *text = transcript_text(reading->waiter.terminal->transcript);
	double give_up = clock_steady_s() + SEARCH_MAX_S;
	enum regex_result result = REGEX_NO_MATCH;
	struct buf window = { 0 }, valid = { 0 };

	if (reading->search_from < ring_start(text))
		reading->search_from = ring_start(text);
	for (bool last = reading->search_from > to; !last && result == REGEX_NO_MATCH;) {
		uint64_t from = reading->search_from;

		last = to - from <= WINDOW_BYTES + OVERLAP_BYTES;
		uint64_t end = last
		    ? to
		    : align(text, from + WINDOW_BYTES, from + WINDOW_BYTES + OVERLAP_BYTES);
		buf_truncate(&window, 0);
		buf_truncate(&valid, 0);
		ring_copy(text, from, end, &window);
		if (last)
			buf_puts(&window, buf_text(unfinished));
		utf8_repair(&valid, window.data, window.length);
		result = regex_search(reading->until, buf_text(&valid), valid.length);
		if (end - from > 2 * OVERLAP_BYTES)
			reading->search_from =
			    align(text, end - 2 * OVERLAP_BYTES, end - OVERLAP_BYTES);
		if (result == REGEX_NO_MATCH && !last && clock_steady_s() > give_up)
			result = REGEX_GAVE_UP;
	}
	buf_free(&window);
	buf_free(&valid);
	return result;
}

static enum regex_result
search(struct reading *reading)
{
	const struct terminal *terminal = reading->waiter.terminal;
	enum regex_result result = REGEX_NO_MATCH;
	struct buf rest = { 0 };

	/* Not the command's own line, which so often holds the very words that are waited for. */
	if (reading->search_from < terminal->output_at) {
		result = search_text(reading, terminal->command_at, &rest);
		reading->search_from = terminal->output_at;
	}
	if (shows_unfinished_line(terminal))
		transcript_unpublished(terminal->transcript, &rest);
	if (result == REGEX_NO_MATCH)
		result = search_text(reading, transcript_text(terminal->transcript)->end, &rest);
	if (result == REGEX_NO_MATCH && reading->screen && screen_is_alternate(terminal->screen)) {
		buf_truncate(&rest, 0);
		screen_render(terminal->screen, &rest);
		result = regex_search(
		    reading->until, rest.data, utf8_cut(rest.data, rest.length, 2 * WINDOW_BYTES));
	}
	buf_free(&rest);
	return result;
}

/* Answers if what it waits for has come, or if this is its `last_chance`. */
static void
check(struct reading *reading, bool last_chance)
{
	struct waiter *waiter = &reading->waiter;
	const struct terminal *terminal = waiter->terminal;
	uint64_t backlog = transcript_text(terminal->transcript)->end - reading->since;
	bool done;

	if (reading->until == NULL) {
		done = !terminal_is_busy(terminal) ||
		    (is_streaming(reading) && backlog >= TERMINAL_BACKLOG_BYTES);
	} else {
		enum regex_result result = search(reading);
		if (result == REGEX_GAVE_UP) {
			job_failf(waiter_free(waiter), ERR_BAD_REQUEST,
			    "the regex in \"until\" takes too long on this output; use a simpler one");
			return;
		}
		reading->found = result == REGEX_MATCH;
		done = reading->found || terminal->phase == PHASE_EXITED;
	}
	if (done || last_chance)
		reply(reading);
}

static void
on_output(void *reading)
{
	check(reading, false);
}

static void
on_event(void *reading, enum terminal_event event UNUSED)
{
	check(reading, false);
}

static void
on_expired(void *reading)
{
	check(reading, true);
}

/* No event tells that a program waits. Seen twice, it is not just passing between two lines. */
static void
look_for_prompt(void *arg)
{
	struct reading *reading = arg;
	struct terminal *terminal = reading->waiter.terminal;
	bool awaits = terminal_awaits_input(terminal);
	double pause_s = awaits ? 0 : (clock_steady_s() - reading->started_s) / 10;

	terminal_drain(terminal);
	if (awaits && reading->awaited_at == terminal->bytes.end + 1) {
		reply(reading);
		return;
	}
	reading->awaited_at = awaits ? terminal->bytes.end + 1 : 0;
	timer_start(reading->prompt_poll, MIN(PROMPT_POLL_MIN_S + pause_s, PROMPT_POLL_MAX_S));
}

static void
clear(void *arg)
{
	struct reading *reading = arg;

	regex_free(reading->until);
	timer_free(reading->prompt_poll);
}

static void
start_reading(struct terminal *terminal, struct job *job, uint64_t since, const json_t *arguments,
    bool ends_at_prompt)
{
	static const struct waiter_kind kind = { on_event, on_expired, on_output, clear };
	const char *pattern = json_get_text(arguments, "until");
	double wait_s = json_get_number(arguments, "wait", 0);
	uint64_t end = transcript_text(terminal->transcript)->end;
	struct regex *until = NULL;
	struct error err;

	if (pattern != NULL && *pattern != '\0' &&
	    (until = regex_compile(pattern, REGEX_LINES, &err)) == NULL) {
		job_failf(job, ERR_BAD_REQUEST, "\"until\" is an %s", err.message);
		return;
	}
	struct reading *reading = waiter_new(sizeof(*reading), &kind, terminal, job, wait_s);
	reading->since = reading->search_from = since < end ? since : end;
	/* What an earlier command printed says nothing about this one. */
	if (json_object_get(arguments, "since_index") == NULL)
		reading->search_from = terminal->output_at;
	reading->max_bytes = (size_t)json_get_number(arguments, "max_bytes", READ_DEFAULT_BYTES);
	reading->screen = json_get_bool(arguments, "screen", false);
	reading->until = until;
	if (is_streaming(reading))
		terminal_throttle(terminal, reading->since);
	if (ends_at_prompt) {
		reading->started_s = clock_steady_s();
		reading->prompt_poll = timer_new(terminal->agent->base, look_for_prompt, reading);
		timer_start(reading->prompt_poll, PROMPT_POLL_MIN_S);
	}
	check(reading, wait_s <= 0);
}

void
read_answer(struct terminal *terminal, struct job *job, uint64_t since, const json_t *arguments)
{
	start_reading(terminal, job, since, arguments, false);
}

void
read_until_prompt(
    struct terminal *terminal, struct job *job, uint64_t since, const json_t *arguments)
{
	start_reading(terminal, job, since, arguments, true);
}
