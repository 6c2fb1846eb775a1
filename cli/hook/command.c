/* `signalbox hook CLIENT`: a client's payload on stdin, and nothing but its answer on stdout. */

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cli/args/commands.h"
#include "cli/exec/line.h"
#include "cli/hook/fail_closed.h"
#include "cli/hook/gate.h"
#include "cli/hook/last_run.h"
#include "cli/hook/repeat.h"
#include "lib/log.h"
#include "lib/os/file.h"
#include "lib/text.h"
#include "protocol/clients/settings.h"

#define PAYLOAD_MAX_BYTES MIB(64)
#define PAYLOAD_TIMEOUT_S 60
#define START_TIMEOUT_S 10
/* Less than the day that setup gives a client, most of which run the tool once their time is up. */
#define DECISION_TIMEOUT_S (23 * 3600)
/* Each layer of quoting costs a pass. What is left is judged as the line that it is. */
#define MAX_WRAPPINGS 16

struct hook {
	const struct invocation *invocation;
	const struct hook_client *named;
	struct hook_event event;
};

static const char *
sender(const struct hook *hook)
{
	return hook_client_name(hook->event.client != NULL ? hook->event.client : hook->named);
}

static void
note_problem(const struct hook *hook, const char *problem)
{
	last_run_note_problem(hook->invocation->state_dir, sender(hook), problem);
}

static char *
format_take(json_t *answer)
{
	struct buf line = { 0 };

	if (answer != NULL) {
		char *text = json_format(answer);

		buf_printf(&line, "%s\n", text);
		free(text);
	}
	json_decref(answer);
	return buf_take(&line);
}

/* A client that gets no answer goes on, with the command as it was. */
static int
print_take(json_t *answer)
{
	char *text = format_take(answer);
	int status = file_write_all(STDOUT_FILENO, text, strlen(text));

	if (status == -1)
		log_line("the hook cannot print its answer: %s; try again", strerror(errno));
	free(text);
	return status == 0 ? EXIT_SUCCESS : EXIT_DENIED;
}

static int
deny(const struct hook *hook, const char *message)
{
	char *reason = xasprintf("signalbox: %s", message);
	int status = print_take(hook_answer_deny(&hook->event, reason));

	free(reason);
	return status;
}

/* The answer that changes nothing, which for most is none. At a start it may show `message`. */
static json_t *
pass(const struct hook *hook, const char *message)
{
	const struct hook_event *event = &hook->event;
	json_t *answer = NULL;

	if (message != NULL && event->kind == HOOK_START) {
		char *text = xasprintf("signalbox: %s", message);

		answer = hook_answer_notice(event, text);
		free(text);
	}
	return answer != NULL || event->kind == HOOK_PERMISSION ? answer
								: hook_answer_allow(event, NULL);
}

/*
 * A model that has seen a wrapped line may write one itself. That is only taken off where our
 * answer replaces the line: elsewhere the line is what runs. Returns whether there was one.
 */
static bool
unwrap_command(json_t *arguments)
{
	int count = 0;

	for (char *inner; count < MAX_WRAPPINGS &&
	     (inner = exec_line_unwrap(json_get_or_empty(arguments, "command"))) != NULL;
	     count++) {
		json_object_set_new(arguments, "command", json_text(inner));
		free(inner);
	}
	return count > 0;
}

/* A new outcome: {allowed, ticket?, reason?}. */
static json_t *
decide(const struct hook *hook, bool wraps)
{
	char *ticket = NULL;
	struct error err;
	enum gate_answer answer = gate_judge(hook->invocation, &hook->event, wraps, &ticket, &err);
	json_t *outcome = json_build("{s:b, s:o, s:o}", "allowed", answer == GATE_ALLOWED, "ticket",
	    json_text(ticket), "reason", json_text(answer != GATE_ALLOWED ? err.message : NULL));

	note_problem(hook, answer == GATE_FAILED ? err.message : NULL);
	free(ticket);
	return outcome;
}

static int
answer_before(const struct hook *hook)
{
	const struct hook_event *event = &hook->event;
	const char *state_dir = hook->invocation->state_dir;

	if (json_array_size(event->calls) == 0)
		return print_take(hook_answer_allow(event, NULL));
	json_t *arguments = json_object_get(json_array_get(event->calls, 0), "arguments");
	bool wraps =
	    event->can_wrap && !last_run_is_unwrapped(state_dir, sender(hook), event->session);
	bool was_wrapped = wraps && unwrap_command(arguments);
	const char *command = json_get_or_empty(arguments, "command");

	if (wraps)
		exec_line_read_rights(command, arguments);
	struct repeat *repeat = repeat_begin(state_dir, hook->named, event);
	json_t *outcome = repeat_outcome(repeat) != NULL ? json_deep_copy(repeat_outcome(repeat))
							 : decide(hook, wraps);
	const char *ticket = json_get_text(outcome, "ticket");
	char *line = wraps && ticket != NULL
	    ? exec_line_wrap(hook->invocation, ticket, command, event->keeps_cwd)
	    : xstrdup_or_null(was_wrapped ? command : NULL);

	repeat_end(repeat, outcome);
	int status = json_get_bool(outcome, "allowed", false)
	    ? print_take(hook_answer_allow(event, line))
	    : deny(hook, json_get_or_empty(outcome, "reason"));

	free(line);
	json_decref(outcome);
	return status;
}

/* The session goes on whatever happens. What was begun here goes on too. */
static void
answer_start(const struct hook *hook)
{
	char *late = format_take(pass(hook,
	    "the hub or this folder's agent is slow to answer; if calls are denied, run `signalbox doctor`"));

	fail_closed_after(START_TIMEOUT_S, STDOUT_FILENO, late);
	json_t *outcome = decide(hook, false);

	alarm(0);
	print_take(pass(hook, json_get_text(outcome, "reason")));
	json_decref(outcome);
	free(late);
}

/* Silence leaves the client to ask its own question. */
static void
answer_permission(const struct hook *hook)
{
	json_t *reply = gate_report(hook->invocation, &hook->event);

	if (json_get_bool(reply, hook->event.needs_containment ? "contained" : "allowed", false))
		print_take(hook_answer_allow(&hook->event, NULL));
	json_decref(reply);
}

static bool
ran_wrapped(const struct hook_event *event)
{
	char *inner = event->command_field != NULL
	    ? exec_line_unwrap(json_get_or_empty(event->arguments, event->command_field))
	    : NULL;
	bool is_wrapped = inner != NULL;

	free(inner);
	return is_wrapped;
}

/*
 * `signalbox exec` reports a wrapped command itself. For a background job this event can come
 * before it has even started, and the hub would take the unused ticket for a lost rewrite.
 */
static void
report_after(const struct hook *hook)
{
	const char *state_dir = hook->invocation->state_dir, *session = hook->event.session;

	if (ran_wrapped(&hook->event)) {
		if (!last_run_is_unwrapped(state_dir, sender(hook), session))
			last_run_note_wrapped(state_dir, sender(hook));
		return;
	}
	json_t *reply = gate_report(hook->invocation, &hook->event);

	if (json_get_bool(reply, "unwrapped", false))
		last_run_note_unwrapped(state_dir, sender(hook), session);
	json_decref(reply);
}

static int
answer(const struct hook *hook)
{
	if (hook->event.kind == HOOK_BEFORE)
		return answer_before(hook);
	if (hook->event.kind == HOOK_START)
		answer_start(hook);
	else if (hook->event.kind == HOOK_PERMISSION)
		answer_permission(hook);
	else if (hook->event.kind == HOOK_AFTER)
		report_after(hook);
	if (hook->event.kind == HOOK_AFTER || hook->event.kind == HOOK_OTHER)
		print_take(pass(hook, NULL));
	return EXIT_SUCCESS;
}

static bool
must_not_block(enum hook_kind kind)
{
	return kind == HOOK_START || kind == HOOK_PERMISSION || kind == HOOK_AFTER;
}

/* Where the event is not known, neither is the form of its answer, and the status has to deny. */
static int
refuse(const struct hook *hook, const char *problem)
{
	note_problem(hook, problem);
	if (hook->event.kind == HOOK_BEFORE)
		return deny(hook, problem);
	log_line("%s", problem);
	if (!must_not_block(hook->event.kind))
		return EXIT_DENIED;
	print_take(pass(hook, problem));
	return EXIT_SUCCESS;
}

static json_t *
read_payload(struct error *err)
{
	struct buf text = { 0 };
	json_t *payload = NULL;

	fail_closed_after(PAYLOAD_TIMEOUT_S, STDERR_FILENO,
	    "signalbox: the hook's input has not ended after a minute; try again\n");
	int status = file_read_open(STDIN_FILENO, PAYLOAD_MAX_BYTES, &text);

	if (status == -1 && errno == EFBIG)
		error_set(err, ERR_TOO_LARGE,
		    "this call is larger than the limit of %zu MiB; do it in smaller parts",
		    PAYLOAD_MAX_BYTES >> 20);
	else if (status == -1 || text_is_blank(buf_text(&text)))
		error_set(err, ERR_BAD_REQUEST,
		    "the hook got no input (%s); set it up again with `signalbox setup CLIENT --hooks`",
		    status == -1 ? strerror(errno) : "it is empty");
	else if ((payload = json_parse(text.data, text.length, err)) == NULL)
		error_set(err, ERR_BAD_REQUEST,
		    "the hook cannot read its input: %s; if that happens with every call, update signalbox",
		    err->message);
	buf_free(&text);
	fail_closed_after(DECISION_TIMEOUT_S, STDERR_FILENO,
	    "signalbox: this call was not decided within 23 hours; try it again\n");
	return payload;
}

static int
handle(struct hook *hook, const json_t *payload)
{
	const struct invocation *invocation = hook->invocation;
	struct error err;
	int status = hook_event_read(hook->named, payload, &hook->event, &err);

	if (must_not_block(hook->event.kind))
		fail_closed_lift();
	last_run_note_fired(invocation->state_dir, sender(hook));
	client_settings_record(invocation->state_dir);
	if (invocation->problem != NULL && (status == -1 || hook->event.kind != HOOK_OTHER))
		status = error_set(&err, ERR_BAD_REQUEST,
		    "%s; nothing runs until that is mended, in signalbox.yaml or with `signalbox setup %s --hooks`",
		    invocation->problem, hook_client_name(hook->named));
	return status == -1 ? refuse(hook, err.message) : answer(hook);
}

static int
run(const struct invocation *invocation)
{
	const char *name = invocation->words[0];
	struct hook hook = { invocation, name != NULL ? hook_client_find(name) : NULL };
	struct error err;

	fail_closed_begin();
	if (hook.named == NULL)
		return command_misused(invocation->command,
		    "there is no client \"%.100s\"; `signalbox setup` lists them, and `signalbox setup CLIENT --hooks` writes this line",
		    name != NULL ? name : "");
	if (isatty(STDIN_FILENO))
		return command_misused(invocation->command,
		    "a client runs this, with JSON on stdin; to have it do so, run `signalbox setup %s --hooks`",
		    hook_client_name(hook.named));
	json_t *payload = read_payload(&err);

	if (payload == NULL)
		last_run_note_fired(invocation->state_dir, sender(&hook));
	int status = payload != NULL ? handle(&hook, payload) : refuse(&hook, err.message);

	hook_event_clear(&hook.event);
	json_decref(payload);
	return status;
}

const struct command command_hook = { "hook", "CLIENT",
	"Judge a call of a client's own tool; the client runs this.\nIts payload comes on stdin. It starts a hub, and an agent for the project, where none is running.",
	1, 1, run, .reports_problem = true };
