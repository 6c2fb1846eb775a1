#include "agent/terminal/input.h"

#include <string.h>

#include "agent/terminal/read.h"
#include "agent/terminal/shell.h"
#include "agent/terminal/table.h"
#include "agent/terminal/vt/keys.h"
#include "agent/terminal/waiter.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/os/process_tree.h"
#include "lib/regex.h"
#include "protocol/facts.h"

#define MAX_PROCESSES 256
#define START_MAX_S 0.25
#define START_POLL_S 0.005

/* Of a process's arguments, one to a line: a shell, with options but no -c and no script. */
#define READS_COMMANDS                                                                         \
	"\\A(?:[^\\n]*/)?(?:busybox\\n)?-?(?:r?bash|d?ash|sh|zsh|m?ksh|fish|t?csh|nu|pwsh)\\n" \
	"(?:(?:--rcfile|--init-file|[-+][oO])\\n.*\\n|--[\\w-]*\\n|[-+][abd-zA-Z]*\\n)*+\\z"

struct input {
	struct waiter waiter;
	const json_t *arguments; /* the job's */
};

static bool
is_shell_at_prompt(pid_t pid)
{
	static struct regex *reads_commands;
	struct buf arguments = { 0 };
	struct error err;

	if (reads_commands == NULL)
		reads_commands = xcheck(regex_compile(READS_COMMANDS, REGEX_LINES, &err));
	process_tree_arguments(pid, &arguments);

	bool is_own = shell_has_own_arguments(&arguments);
	for (size_t i = 0; i < arguments.length; i++)
		arguments.data[i] = (char)(arguments.data[i] == '\0' ? '\n' : arguments.data[i]);
	bool is_shell = !is_own &&
	    regex_search(reads_commands, buf_text(&arguments), arguments.length) == REGEX_MATCH;

	buf_free(&arguments);
	return is_shell;
}

/* One in the background counts too: tmux forwards to it, and a nested shell gets what is left. */
bool
input_reaches_shell(const struct terminal *terminal)
{
	if (terminal->shell == NULL)
		return false;

	struct pid_list tree =
	    process_tree_descendants(process_keeper_pid(shell_process(terminal->shell)));
	bool found = tree.count > MAX_PROCESSES;

	for (size_t i = 0; i < tree.count && !found; i++)
		found = is_shell_at_prompt(tree.pids[i]);
	free(tree.pids);
	return found;
}

static void
send_input(struct terminal *terminal, struct job *job, const json_t *arguments)
{
	const json_t *text = json_object_get(arguments, "text");
	const char *key = json_get_text(arguments, "key");
	bool waits = json_is_number(json_object_get(arguments, "wait"));
	struct buf bytes = { 0 };
	struct error err;

	if (!job_may_act(job))
		return;
	/* The answer starts behind the prompt, whether or not anyone has read that. */
	if (waits && terminal_awaits_input(terminal)) {
		terminal_drain(terminal);
		transcript_publish(terminal->transcript);
	}
	uint64_t since = transcript_text(terminal->transcript)->end;

	keys_type(&bytes, json_string_value(text), json_string_length(text));
	if (key != NULL && !keys_press(&bytes, key, screen_has_application_keys(terminal->screen)))
		job_failf(job, ERR_BAD_REQUEST, "this agent does not know the key \"%s\"", key);
	else if (terminal_note_caller(terminal, job_caller(job), &err) == -1 ||
	    terminal_send(terminal, buf_text(&bytes), bytes.length, &err) == -1)
		job_refuse(job, &err);
	else if (waits)
		read_until_prompt(terminal, job, since, arguments);
	else
		job_succeed(job, json_text("Sent"));
	buf_free(&bytes);
}

/* Right after `bash` was entered, it cannot yet be told from any other program. */
static bool
is_still_starting(const struct terminal *terminal, const struct job *job)
{
	return json_object_get(json_object_get(job_message(job), "facts"), FACT_SHELL_INPUT) !=
	    NULL &&
	    terminal->phase == PHASE_RUNNING &&
	    clock_steady_s() - terminal->command_started_s < START_MAX_S &&
	    !terminal_awaits_input(terminal);
}

static void
send_once_started(void *arg)
{
	struct input *input = arg;
	struct terminal *terminal = input->waiter.terminal;
	const json_t *arguments = input->arguments;

	if (is_still_starting(terminal, input->waiter.job))
		timer_start(input->waiter.deadline, START_POLL_S);
	else
		send_input(terminal, waiter_free(&input->waiter), arguments);
}

static void
on_event(void *input, enum terminal_event event UNUSED)
{
	send_once_started(input);
}

void
input_run(struct agent *agent, struct job *job, const json_t *arguments)
{
	static const struct waiter_kind kind = { on_event, send_once_started };
	struct terminal *terminal = terminals_find_for(agent, job, arguments);

	if (terminal == NULL)
		return;
	struct input *input = waiter_new(sizeof(*input), &kind, terminal, job, START_POLL_S);
	input->arguments = arguments;
	send_once_started(input);
}
