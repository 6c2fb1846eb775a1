#include "hub/gate/record.h"

#include <string.h>

#include "hub/audit/log.h"
#include "hub/audit/redact.h"
#include "lib/text.h"
#include "protocol/facts.h"

#define RECORDED_STRING_BYTES KIB(1)
#define RECORDED_ARGUMENT_BYTES KIB(8)
#define RECORDED_FACT_BYTES KIB(16)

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
	    text != NULL ? redact_secrets(text, utf8_cut(text, strlen(text), KIB(2)))
			 : json_null());
}

/* The command has a column of its own, where it is kept whole. */
json_t *
record_open(struct hub *hub, const struct call_input *input)
{
	struct redaction limits = { RECORDED_STRING_BYTES, RECORDED_ARGUMENT_BYTES, .mask = true };
	json_t *entry = audit_entry_new(hub->audit);

	json_object_set_new(entry, "caller", json_text(input->who.name));
	json_object_set_new(entry, "workspace", json_text(input->workspace));
	json_object_set_new(entry, "tool", json_text(input->tool_name));
	set_formatted(entry, "arguments", redact_value(input->arguments, &limits));
	return entry;
}

/* The context is what `policy replay` needs to judge the call again. */
void
record_decision(json_t *entry, const struct call_input *input, const struct decision *decision)
{
	const struct judgement *judgement = &decision->judgement;
	const json_t *command = call_input_command(input);
	struct redaction limits = { KIB(4), RECORDED_FACT_BYTES };
	json_t *facts = redact_value(input->facts, &limits);
	json_t *masked = command != NULL
	    ? redact_secrets(json_string_value(command), json_string_length(command))
	    : json_null();

	json_object_del(facts, FACT_COMMAND);
	/* Any word of a command may have been taken for a path, a secret too. */
	if (command != NULL && !json_equal(masked, command)) {
		json_object_del(facts, FACT_PATHS);
		json_object_del(facts, FACT_GLOBS);
	}
	set_formatted(entry, "context",
	    json_build("{s:s*, s:s, s:s*, s:s*, s:O*}", "backend",
		input->who.via[0] != '\0' ? input->who.via : NULL, "policy_verdict",
		verdict_name(decision->by_policy), "root", input->root, "home", input->home,
		"facts", limits.cut ? NULL : facts));
	json_decref(facts);
	json_object_set_new(entry, "command", masked);

	/* A call that the operator has approved stays on record as one that asked. */
	if (judgement->verdict == VERDICT_ALLOW && json_get_text(entry, "answer") != NULL)
		return;
	json_object_set_new(entry, "verdict", json_string(verdict_name(judgement->verdict)));
	int rule = judgement->part_count > 0 ? judgement->parts[judgement->deciding].rule : 0;
	json_object_set_new(entry, "rule", rule > 0 ? json_integer(rule) : json_null());
	record_text(entry, "reason", judgement->reason);
}
