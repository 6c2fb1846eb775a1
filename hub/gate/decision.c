#include "hub/gate/decision.h"

#include "hub/gate/grants.h"
#include "hub/gate/policy_set.h"
#include "lib/text.h"
#include "protocol/facts.h"

void
case_init(struct gate_case *gate_case, const struct identity *who, const char *tool_name,
    json_t *arguments, const struct workspace *workspace)
{
	*gate_case = (struct gate_case){
		.who = *who,
		.tool_name = xstrdup(tool_name),
		.tool = catalog_find(tool_name),
		.arguments = json_incref(arguments),
		.facts = json_object(),
	};
	if (workspace == NULL)
		return;
	gate_case->workspace = xstrdup(workspace->name);
	gate_case->root = xstrdup_or_null(workspace->root);
	gate_case->home = xstrdup_or_null(workspace->home);
	gate_case->owner = xstrdup(workspace->owner);
	gate_case->facts_checked = workspace->checks_facts;

	const char *terminal =
	    json_string_value(tool_argument(gate_case->tool, arguments, PARAM_TERMINAL));
	json_t *directory =
	    terminal != NULL ? json_object_get(workspace->directories, terminal) : NULL;
	if (directory != NULL)
		json_object_set(gate_case->facts, FACT_CWD, directory);
}

void
case_clear(struct gate_case *gate_case)
{
	free(gate_case->tool_name);
	free(gate_case->workspace);
	free(gate_case->root);
	free(gate_case->home);
	free(gate_case->owner);
	json_decref(gate_case->arguments);
	json_decref(gate_case->facts);
	json_decref(gate_case->approved);
}

bool
case_equal(const struct gate_case *a, const struct gate_case *b)
{
	return text_equal(a->who.name, b->who.name) && text_equal(a->who.via, b->who.via) &&
	    a->who.mode == b->who.mode && a->who.read_only == b->who.read_only &&
	    text_equal(a->tool_name, b->tool_name) &&
	    (a->workspace == b->workspace || text_equal(a->workspace, b->workspace)) &&
	    json_equal(a->arguments, b->arguments);
}

void
case_learn(struct gate_case *gate_case, json_t *facts)
{
	json_object_update_recursive(gate_case->facts, facts);
}

json_t *
case_command(const struct gate_case *gate_case)
{
	json_t *command = tool_argument(gate_case->tool, gate_case->arguments, PARAM_SHELL);

	if (command == NULL)
		command = json_object_get(gate_case->facts, FACT_COMMAND);
	return json_is_string(command) ? command : NULL;
}

char *
case_grant_root(const struct gate_case *gate_case)
{
	if (gate_case->foreign)
		return xasprintf("backend %s %s", gate_case->who.via,
		    gate_case->workspace != NULL ? gate_case->workspace : "*");
	/* Anyone can claim a root, so what others register never shares the grants of the user's
	 * own. */
	if (gate_case->root != NULL && !text_equal(gate_case->owner, CALLER_OPERATOR))
		return xasprintf("%s:%s", gate_case->owner, gate_case->root);
	if (gate_case->root != NULL)
		return xstrdup(gate_case->root);
	return xasprintf(
	    "workspace %s", gate_case->workspace != NULL ? gate_case->workspace : "list");
}

bool
case_lifts_sandbox(const struct gate_case *gate_case)
{
	const struct tool *tool = gate_case->tool;

	return json_is_false(json_object_get(gate_case->facts, FACT_SANDBOX)) ||
	    (tool_param(tool, PARAM_SHELL) != NULL &&
		json_is_false(tool_argument(tool, gate_case->arguments, PARAM_SANDBOX)));
}

/* A part that both ask about is asked once, and can be widened only if both agree. */
static void
add_question(struct judgement *into, struct judged_part *part_take)
{
	for (size_t i = 0; i < into->part_count; i++) {
		struct judged_part *known = &into->parts[i];
		if (known->verdict == VERDICT_CONFIRM &&
		    text_equal(known->identity, part_take->identity) &&
		    (known->words == NULL || part_take->words != NULL))
			return;
	}
	into->parts = xreallocarray(into->parts, into->part_count + 1, sizeof(*into->parts));
	into->parts[into->part_count++] = *part_take;
	*part_take = (struct judged_part){ 0 };
}

static void
keep_stricter(struct judgement *into, struct judgement *other)
{
	if (other->verdict > into->verdict) {
		struct judgement lenient = *into;
		*into = *other;
		*other = lenient;
	}
	json_object_update_recursive(into->facts, other->facts);
	for (size_t i = 0; into->verdict == VERDICT_CONFIRM && i < other->part_count; i++)
		if (other->parts[i].verdict == VERDICT_CONFIRM)
			add_question(into, &other->parts[i]);
	judgement_clear(other);
}

void
case_judge(const struct hub *hub, const struct gate_case *gate_case, struct judgement *out)
{
	struct policy_question question = {
		.tool_name = gate_case->tool_name,
		.tool = gate_case->tool,
		.arguments = gate_case->arguments,
		.workspace = gate_case->workspace,
		.caller = gate_case->who.name,
		.root = gate_case->root,
		.home = gate_case->home,
		.facts = gate_case->facts,
		.facts_checked = gate_case->facts_checked,
	};

	const struct policy_file *via = policies_of_backend(hub, gate_case->who.via);
	struct judgement second = { 0 };

	if (via == NULL && gate_case->who.via[0] != '\0') {
		*out = (struct judgement){ VERDICT_DENY, xstrdup("the backend is no longer served"),
			.facts = json_object() };
		return;
	}
	policy_judge((via != NULL ? via : policies_main(hub))->policy, &question, out);
	if (via != NULL && via != policies_main(hub) && !gate_case->foreign) {
		policy_judge(policies_main(hub)->policy, &question, &second);
		keep_stricter(out, &second);
	}
}

static void
overrule(struct judged_part *part, enum verdict verdict, char *reason_take)
{
	free(part->reason);
	part->reason = reason_take;
	part->verdict = verdict;
}

/* The deciding part stays if it is still among the strictest, so that a grant shows as the reason.
 */
static void
sum_up(struct judgement *judgement)
{
	for (size_t i = 0; i < judgement->part_count; i++)
		if (judgement->parts[i].verdict > judgement->parts[judgement->deciding].verdict)
			judgement->deciding = i;
	free(judgement->reason);
	judgement->verdict = judgement->parts[judgement->deciding].verdict;
	judgement->reason = xstrdup(judgement->parts[judgement->deciding].reason);
}

static void
lift_confirmations(struct hub *hub, const struct gate_case *gate_case, struct judgement *judgement)
{
	char *root = case_grant_root(gate_case);

	for (size_t i = 0; i < judgement->part_count; i++) {
		struct judged_part *part = &judgement->parts[i];
		long long grant;

		if (part->verdict != VERDICT_CONFIRM)
			continue;
		if (gate_case->who.mode == MODE_BYPASS)
			overrule(part, VERDICT_ALLOW, xstrdup("bypass mode"));
		else if (part->identity != NULL &&
		    json_object_get(gate_case->approved, part->identity) != NULL)
			overrule(part, VERDICT_ALLOW, xstrdup("approved by the operator"));
		else if ((grant = grants_find(hub, gate_case->who.name, root, part)) != 0)
			overrule(part, VERDICT_ALLOW,
			    xasprintf("always allowed by the operator (grant %lld)", grant));
	}
	free(root);
	sum_up(judgement);
}

static void
overrule_all(struct judgement *judgement, enum verdict verdict, const char *reason)
{
	for (size_t i = 0; i < judgement->part_count; i++)
		overrule(&judgement->parts[i], verdict, xstrdup(reason));
	free(judgement->reason);
	judgement->reason = xstrdup(reason);
	judgement->verdict = verdict;
}

/* A skill that is only a page runs no command, which the agent checks before it acts. */
static bool
changes_nothing(const struct gate_case *gate_case, const struct judgement *judgement)
{
	return gate_case->tool != NULL &&
	    ((gate_case->tool->traits & TOOL_CHANGES) == 0 ||
		(gate_case->facts_checked &&
		    json_is_null(json_object_get(judgement->facts, FACT_COMMAND))));
}

void
ruling_make(struct hub *hub, const struct gate_case *gate_case, struct ruling *ruling)
{
	struct judgement *judgement = &ruling->judgement;
	const struct identity *who = &gate_case->who;

	judgement_clear(judgement);
	case_judge(hub, gate_case, judgement);
	ruling->by_policy = judgement->verdict;
	if (judgement->verdict == VERDICT_DENY)
		return;
	if (who->read_only && !changes_nothing(gate_case, judgement))
		overrule_all(
		    judgement, VERDICT_DENY, "plan mode admits only tools that change nothing");
	else if (who->mode == MODE_MANUAL && judgement->verdict == VERDICT_ALLOW)
		overrule_all(judgement, VERDICT_CONFIRM, "manual mode asks for every call");
	else if (who->mode != MODE_MANUAL && judgement->verdict == VERDICT_CONFIRM &&
	    judgement->part_count > 0 && !case_lifts_sandbox(gate_case))
		lift_confirmations(hub, gate_case, judgement);
}

bool
judgement_rests_on_guesses(const struct judgement *judgement)
{
	return json_object_size(judgement->facts) >
	    (json_object_get(judgement->facts, FACT_SANDBOX) != NULL ? 1 : 0);
}
