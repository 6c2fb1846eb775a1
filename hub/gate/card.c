#include "hub/gate/card.h"

#include "hub/audit/redact.h"
#include "lib/text.h"
#include "protocol/facts.h"

#define SHOWN_STRING_BYTES KIB(64)
#define SHOWN_BYTES KIB(256)

/* So that whoever shows a card needs no list of tools. */
static const char *
action_of(const struct call_input *input)
{
	const struct tool *tool = input->tool;

	if (input->connecting != NULL)
		return "connect";
	if (tool_has_chat_trait(tool, CHAT_CHANGES_ONE_FILE))
		return tool_has_chat_trait(tool, CHAT_WRITES_CONTENT) ? "write" : "edit";
	return tool_param(tool, PARAM_SHELL) != NULL && (tool->traits & TOOL_RUNS_CODE) ? "run"
											: "call";
}

/* Another program that serves a workspace has no sandbox of ours. */
static bool
is_sandboxed(const struct call_input *input)
{
	return !call_input_lacks_sandbox(input) &&
	    !json_is_false(tool_argument(input->tool, input->arguments, PARAM_SANDBOX)) &&
	    (input->facts_checked || input->proxied || !call_input_runs_program(input));
}

/* Every client shows this sentence, so that all say the same. NULL if there is nothing to say. */
static const char *
describe_level(const struct call_input *input, const struct decision *decision)
{
	if (call_input_is_unwrapped(input))
		return "The client will run it with no sandbox: it has all your files, your keys and the network.";
	if (decision->judgement.contained && call_input_runs_program(input))
		return "It will run contained: your home folder stays closed, and each connection is judged.";
	if (decision_leaves_containment(decision, input))
		return "It will run outside containment, with your keys and the network.";
	return NULL;
}

static json_t *
shown_arguments(const struct call_input *input, struct redaction *limits)
{
	json_t *chosen = call_input_chosen_arguments(input);
	const struct param *folder = tool_param(input->tool, PARAM_DIRECTORY);

	/* A hook names the folder of every command. */
	if (input->runner != RUNNER_SIGNALBOX && folder != NULL &&
	    text_equal(json_get_text(chosen, folder->name), input->root))
		json_object_del(chosen, folder->name);
	json_t *shown = redact_value(chosen, limits);

	json_decref(chosen);
	return shown;
}

json_t *
card_new(const struct call_input *input, const struct decision *decision, const json_t *preview)
{
	const struct judgement *judgement = &decision->judgement;
	struct redaction arguments = { SHOWN_STRING_BYTES, SHOWN_BYTES },
			 previews = { SHOWN_BYTES, SHOWN_BYTES };
	json_t *command = json_incref(call_input_shown_command(input));

	if (input->preview != NULL)
		preview = input->preview;
	if (command == NULL)
		command = json_text(judgement->part_count > 0
			? judgement->parts[judgement->deciding].command
			: input->tool_name);
	json_t *card = json_build("{s:o, s:o, s:o, s:o, s:o, s:O?, s:b, s:o?}", "workspace",
	    json_text(input->workspace != NULL ? input->workspace
		    : input->proxied           ? input->who.via
					       : "(hub)"),
	    "root", json_text(input->root), "tool", json_text(input->tool_name), "arguments",
	    shown_arguments(input, &arguments), "command", command, "cwd",
	    json_object_get(input->facts, FACT_CWD), "sandbox", is_sandboxed(input), "preview",
	    json_is_string(preview) ? redact_value(preview, &previews) : NULL);
	json_object_set_new(card, "action", json_string(action_of(input)));
	if (input->connecting != NULL)
		json_object_set(card, "host", json_object_get(input->arguments, "host"));
	json_object_update_new(card,
	    json_build("{s:b, s:s*, s:O*}", "contained", judgement->contained, "level_note",
		describe_level(input, decision), "secret_file",
		decision->asks_about_secrets ? json_object_get(input->facts, FACT_SECRET_FILE)
					     : NULL));
	json_object_update_new(card,
	    json_build("{s:s?, s:s?, s:b}", "client",
		input->who.client[0] != '\0' ? input->who.client : NULL, "session",
		input->who.session[0] != '\0' ? input->who.session : NULL, "runs_in_client",
		input->runner == RUNNER_CLIENT));
	json_object_set_new(card, "abridged", json_boolean(arguments.cut || previews.cut));
	return card;
}
