#include "hub/gate/record.h"

#include <ctype.h>
#include <string.h>

#include "hub/audit/log.h"
#include "hub/audit/redact.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/facts.h"
#include "protocol/secrets/secrets.h"

#define RECORDED_TEXT_BYTES sizeof(struct error)
#define RECORDED_STRING_BYTES KIB(1)
#define RECORDED_ARGUMENT_BYTES KIB(8)
#define RECORDED_FACT_BYTES KIB(16)
#define MAX_QUOTED_PARTS 8 /* a denial names no more */

static void
set_formatted(json_t *entry, const char *column, json_t *value_take)
{
	char *text = json_format(value_take);

	json_object_set_new(entry, column, json_string_nocheck(text));
	free(text);
	json_decref(value_take);
}

void
record_text(json_t *entry, const char *column, const char *text)
{
	json_object_set_new(entry, column,
	    text != NULL ? redact_start(text, strlen(text), RECORDED_TEXT_BYTES) : json_null());
}

static json_t *
text_or_null(const char *text)
{
	return json_text(*text != '\0' ? text : NULL);
}

json_t *
record_open(struct hub *hub, const struct call_input *input)
{
	json_t *entry = audit_entry_new(hub->audit);

	json_object_set_new(entry, "caller", json_text(input->who.name));
	json_object_set_new(entry, "client", text_or_null(input->who.client));
	json_object_set_new(entry, "session", text_or_null(input->who.session));
	json_object_set_new(entry, "workspace", json_text(input->workspace));
	json_object_set_new(entry, "tool", json_text(input->tool_name));
	return entry;
}

/* The command also has a column of its own, where it is kept whole. */
static void
set_arguments(json_t *entry, const char *member, const struct call_input *input, bool mask_contents)
{
	struct redaction limits = { RECORDED_STRING_BYTES, RECORDED_ARGUMENT_BYTES, .mask = true,
		.mask_contents = mask_contents };
	/* Our tools' defaults, such as a timeout, do not hold for a client's. */
	json_t *arguments = input->runner != RUNNER_SIGNALBOX ? call_input_chosen_arguments(input)
							      : json_incref(input->arguments);

	set_formatted(entry, member, redact_value(arguments, &limits));
	json_decref(arguments);
}

static bool
leads_to_secret_file(const struct call_input *input)
{
	const char *path;
	json_t *real;

	json_object_foreach(json_object_get(input->facts, FACT_PATHS), path, real)
		if (!json_is_string(real) || secrets_in_file(json_string_value(real)))
			return true;
	return false;
}

/* Even where no rule looks at paths. */
static void
rely_on_path(const struct call_input *input, struct judgement *judgement)
{
	const char *given =
	    json_string_value(tool_argument(input->tool, input->arguments, PARAM_PATH));

	if (!input->facts_checked || given == NULL || input->root == NULL || input->home == NULL ||
	    json_object_get(judgement->facts, FACT_PATHS) != NULL)
		return;
	char *path = path_absolute(given, input->root, input->home);
	json_t *known = json_object_get(json_object_get(input->facts, FACT_PATHS), path);

	json_object_set_new(judgement->facts, FACT_PATHS,
	    json_build("{s:o}", path, known != NULL ? json_incref(known) : json_text(path)));
	free(path);
}

static bool
has_printable(const json_t *text)
{
	for (size_t i = 0; i < json_string_length(text); i++)
		if (!iscntrl((unsigned char)json_string_value(text)[i]))
			return true;
	return false;
}

/*
 * Only the agent sees whether a link leads to a secret file, or a program asks for a password. What
 * is once stored cannot be taken back, so contents are masked until it has looked.
 */
static void
record_arguments(json_t *entry, const struct call_input *input, struct judgement *judgement)
{
	bool is_first = json_object_get(entry, "arguments") == NULL;

	if (has_printable(tool_argument(input->tool, input->arguments, PARAM_KEYS))) {
		bool is_secret = json_get_bool(input->facts, FACT_SECRET_INPUT, true);

		if (input->facts_checked)
			json_object_set_new(
			    judgement->facts, FACT_SECRET_INPUT, json_boolean(is_secret));
		set_arguments(entry, "arguments", input, is_secret);
	} else if (tool_has_chat_trait(input->tool, CHAT_CHANGES_ONE_FILE)) {
		bool is_guess = is_first && input->facts_checked;

		rely_on_path(input, judgement);
		json_object_del(entry, AUDIT_ARGUMENTS_IF_DONE);
		if (is_guess)
			set_arguments(entry, AUDIT_ARGUMENTS_IF_DONE, input, false);
		set_arguments(entry, "arguments", input, is_guess || leads_to_secret_file(input));
	} else if (is_first) {
		set_arguments(entry, "arguments", input, false);
	}
}

static bool
has_secret_variable(const struct call_input *input)
{
	const char *name;
	json_t *value;

	json_object_foreach(tool_argument(input->tool, input->arguments, PARAM_ENV), name, value)
		if (secrets_in_name(name))
			return true;
	return false;
}

/* The context is what `policy replay` needs to judge the call again. */
void
record_decision(json_t *entry, const struct call_input *input, struct decision *decision)
{
	const struct judgement *judgement = &decision->judgement;
	const struct judged_part *deciding =
	    judgement->part_count > 0 && !decision->asks_only_about_secrets
	    ? &judgement->parts[judgement->deciding]
	    : NULL;
	int rule = deciding != NULL ? deciding->rule : 0;
	const json_t *command = call_input_shown_command(input);
	struct redaction limits = { KIB(4), RECORDED_FACT_BYTES };
	json_t *facts = redact_value(input->facts, &limits);
	json_t *masked = command != NULL
	    ? redact_secrets(json_string_value(command), json_string_length(command))
	    : json_null();

	record_arguments(entry, input, &decision->judgement);
	json_object_del(facts, FACT_COMMAND);
	/* Any word of a command may have been taken for a path, a secret too. */
	if (command != NULL && (!json_equal(masked, command) || has_secret_variable(input))) {
		static const char *const keyed[] = { FACTS_KEYED_BY_PATH };

		for (size_t i = 0; i < COUNT_OF(keyed); i++)
			json_object_del(facts, keyed[i]);
	}
	json_t *context = json_build("{s:s*, s:s, s:s*, s:s*, s:O*}", "backend",
	    input->who.via[0] != '\0' ? input->who.via : NULL, "policy_verdict",
	    verdict_name(decision->by_policy), "root", input->root, "home", input->home, "facts",
	    limits.cut ? NULL : facts);

	if (input->runner != RUNNER_SIGNALBOX)
		json_object_set_new(context, "runner",
		    json_string(input->runner == RUNNER_EXEC ? "exec" : "client"));
	if (input->reads_ignored)
		json_object_set_new(context, "reads_ignored", json_true());
	if (input->names_only)
		json_object_set_new(context, "names_only", json_true());
	if (judgement->by_team)
		json_object_set_new(context, "team", json_true());
	/* A rule's number shifts whenever one is added above it. */
	if (rule > 0) {
		json_object_set_new(context, "rule_file", json_text(deciding->rule_file));
		json_object_set_new(context, "rule_line", json_integer(deciding->rule_line));
	}
	set_formatted(entry, "context", context);
	json_decref(facts);
	json_object_set_new(entry, "command", masked);
	json_object_set_new(entry, "contained",
	    json_integer(judgement->contained && judgement->verdict != VERDICT_DENY));

	/* A call that the operator has approved stays on record as one that asked. */
	if (judgement->verdict == VERDICT_ALLOW && json_get_text(entry, "answer") != NULL)
		return;
	json_object_set_new(entry, "verdict", json_string(verdict_name(judgement->verdict)));
	json_object_set_new(entry, "rule", rule > 0 ? json_integer(rule) : json_null());
	record_text(entry, "reason", judgement->reason);
}

/* The caller's sentence has each part cut and escaped, which would hide a secret from the mask. */
static json_t *
masked_denial(const struct call_input *input, const struct judgement *judgement)
{
	const json_t *line = call_input_command(input);
	struct judgement masked = *judgement;
	json_t *texts = json_array();

	masked.parts = xcalloc(judgement->part_count + 1, sizeof(*masked.parts));
	for (size_t i = 0; i < judgement->part_count; i++) {
		struct judged_part part = judgement->parts[i];

		if (part.verdict == VERDICT_DENY &&
		    json_array_size(texts) == 2 * MAX_QUOTED_PARTS) {
			part.command = part.reason = "";
		} else if (part.verdict == VERDICT_DENY) {
			json_t *command = part.end > 0 && part.end <= json_string_length(line)
			    ? redact_part(json_string_value(line), json_string_length(line),
				  part.start, part.end)
			    : redact_start(part.command, strlen(part.command), KIB(1));
			json_t *reason = redact_secrets(part.reason, strlen(part.reason));

			part.command = (char *)json_string_value(command);
			part.reason = (char *)json_string_value(reason);
			json_array_append_new(texts, command);
			json_array_append_new(texts, reason);
		}
		masked.parts[i] = part;
	}
	char *sentence = judgement_denial(&masked);
	json_t *text = json_array_size(texts) > 0 ? json_text(sentence)
						  : redact_secrets(sentence, strlen(sentence));

	free(sentence);
	free(masked.parts);
	json_decref(texts);
	return text;
}

/* An agent's own message may quote a file or a program's output, and no result is kept. */
void
record_error(json_t *entry, const struct call_input *input, const struct judgement *judgement,
    const struct call_reply *reply)
{
	if (reply->outcome == OUTCOME_DONE)
		record_text(entry, "error", error_code_name(reply->error->code));
	else if (judgement->verdict == VERDICT_DENY && reply->error->code == ERR_DENIED)
		json_object_set_new(entry, "error", masked_denial(input, judgement));
	else
		record_text(entry, "error", reply->error->message);
}

void
record_result(json_t *entry, const struct call_input *input, const json_t *result)
{
	json_t *exit_code = json_object_get(result, "exit_code");

	if (json_is_integer(exit_code) && call_input_command(input) != NULL &&
	    call_input_terminal(input) == NULL)
		json_object_set(entry, "exit_code", exit_code);
}
