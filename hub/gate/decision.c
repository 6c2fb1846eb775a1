#include "hub/gate/decision.h"

#include <string.h>

#include "hub/gate/policy_set.h"
#include "hub/gate/secret_question.h"
#include "hub/gate/terminal_owner.h"
#include "hub/grants/grants.h"
#include "lib/text.h"
#include "protocol/facts.h"

static void
overrule(struct judged_part *part, enum verdict verdict, char *reason_take)
{
	free(part->reason);
	part->reason = reason_take;
	part->verdict = verdict;
}

/* The deciding part stays while it is among the strictest, so that a grant shows as the reason. */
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

bool
decision_leaves_containment(const struct decision *decision, const struct call_input *input)
{
	return decision->policy_contains && !decision->judgement.contained &&
	    call_input_runs_program(input);
}

/* A yes counts only for the level that its card showed. */
static bool
has_a_yes(const struct call_input *input, const struct judgement *judgement)
{
	return input->approved != NULL && input->approved_contained == judgement->contained;
}

static void
lift_confirmations(struct hub *hub, const struct call_input *input, struct decision *decision)
{
	struct judgement *judgement = &decision->judgement;
	bool bypasses = input->who.mode == MODE_BYPASS && input->connecting == NULL &&
	    !decision_leaves_containment(decision, input);
	size_t exact_grants = 0;

	for (size_t i = 0; i < judgement->part_count; i++) {
		struct judged_part *part = &judgement->parts[i];

		if (part->verdict != VERDICT_CONFIRM || part->always_asks)
			continue;
		struct grant grant = grants_find(hub, input, part, judgement->contained);

		part->grant = grant.id;
		exact_grants += grant.is_exact;
		if (bypasses)
			overrule(part, VERDICT_ALLOW, xstrdup("bypass mode"));
		else if (part->grant_key != NULL && has_a_yes(input, judgement) &&
		    json_object_get(input->approved, part->grant_key) != NULL)
			overrule(part, VERDICT_ALLOW, xstrdup("approved by the operator"));
		else if (grant.id != 0)
			overrule(part, VERDICT_ALLOW,
			    xasprintf("always allowed by the operator (grant %lld)", grant.id));
	}
	decision->is_granted_whole = exact_grants == judgement->part_count;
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
changes_nothing(const struct call_input *input, const struct judgement *judgement)
{
	return input->tool != NULL &&
	    ((input->tool->traits & TOOL_CHANGES) == 0 ||
		(input->facts_checked &&
		    json_is_null(json_object_get(judgement->facts, FACT_COMMAND))));
}

/* What a card shows must still hold when the answer is acted on, though no rule looks at it. */
static void
rely_on_what_is_shown(const struct call_input *input, struct judgement *judgement)
{
	json_t *facts = judgement->facts;

	if (!input->facts_checked || !call_input_runs_program(input) ||
	    call_input_is_unwrapped(input))
		return;
	json_object_set_new(facts, FACT_HAS_SANDBOX,
	    json_boolean(json_get_bool(input->facts, FACT_HAS_SANDBOX, true)));
	if (tool_param(input->tool, PARAM_KEYS) == NULL || judgement->verdict != VERDICT_CONFIRM)
		return;

	json_int_t program = json_get_integer(input->facts, FACT_PROGRAM, 0),
		   question = json_get_integer(input->facts, FACT_QUESTION, 0);
	json_object_set_new(facts, FACT_PROGRAM, json_integer(program));
	/* Input for a program that was seen to ask nothing is typed ahead, whatever it prints. */
	if (program == 0 || question != 0)
		json_object_set_new(facts, FACT_QUESTION, json_integer(question));
}

/* So that "always" is neither offered nor stored where no grant would count. */
static void
remember_nothing(struct judgement *judgement)
{
	for (size_t i = 0; i < judgement->part_count; i++)
		judged_part_forget(&judgement->parts[i]);
}

/*
 * A client that cannot be wrapped would ask about `npm test` for ever. So its exact commands can be
 * remembered, under keys that no other call has: an ordinary grant never covers one, and a grant
 * for one covers no ordinary call.
 */
static void
set_grants_apart(struct judgement *judgement, const char *client)
{
	for (size_t i = 0; i < judgement->part_count; i++) {
		struct judged_part *part = &judgement->parts[i];
		char *key = part->grant_key != NULL
		    ? xasprintf("\nno sandbox\n%s\n%s", client, part->grant_key)
		    : NULL;

		judged_part_forget(part);
		if (key == NULL)
			continue;
		/* This joins the last bracket, which says where it holds. */
		bool has_bracket = text_ends_with(part->covers, ")");
		char *covers = xasprintf("%.*s%swith no sandbox, by %s)",
		    (int)strlen(part->covers) - has_bracket, part->covers,
		    has_bracket ? ", " : "  (", client);

		free(part->covers);
		part->covers = covers;
		part->grant_key = key;
	}
}

/* No rule, grant or mode was meant to give up the only copy of a file. */
static void
ask_about_loss(struct judgement *judgement, const char *cause)
{
	char *reason = xasprintf("it replaces a file that undo cannot bring back: %s", cause);

	overrule_all(judgement, VERDICT_CONFIRM, reason);
	remember_nothing(judgement);
	free(reason);
}

static void
say_why_asked_again(struct judgement *judgement)
{
	char *reason =
	    xasprintf("the file has changed since you were asked; %s", judgement->reason);

	free(judgement->reason);
	judgement->reason = reason;
}

void
decision_make(struct hub *hub, const struct call_input *input, struct decision *decision)
{
	struct judgement *judgement = &decision->judgement;
	const struct caller *who = &input->who;
	bool is_unwrapped = call_input_is_unwrapped(input),
	     takes_grants = is_unwrapped || !call_input_lacks_sandbox(input);

	judgement_clear(judgement);
	*decision = (struct decision){ .policy_contains = policies_contain(hub, input) };
	policies_judge(hub, input, judgement);
	/* That is the client's doing, so it is not for the agent to correct. */
	if (is_unwrapped)
		json_object_del(judgement->facts, FACT_CONTAINED);
	decision->by_policy = judgement->verdict;
	bool is_anothers = terminal_owner_apply(input, judgement);
	if (judgement->verdict == VERDICT_DENY)
		return;
	if (is_unwrapped)
		set_grants_apart(judgement, who->client);
	if (who->read_only && !changes_nothing(input, judgement))
		overrule_all(
		    judgement, VERDICT_DENY, "plan mode admits only tools that change nothing");
	else if (json_get_text(input->facts, FACT_NO_COPY) != NULL)
		ask_about_loss(judgement, json_get_text(input->facts, FACT_NO_COPY));
	else if (who->mode == MODE_MANUAL && judgement->verdict == VERDICT_ALLOW)
		overrule_all(judgement, VERDICT_CONFIRM, "manual mode asks for every call");
	else if (who->mode != MODE_MANUAL && judgement->verdict == VERDICT_CONFIRM &&
	    judgement->part_count > 0 && !is_anothers && takes_grants &&
	    json_get_bool(input->facts, FACT_PREVIEW, true))
		lift_confirmations(hub, input, decision);
	secret_question_add(hub, input, decision);
	if (judgement->verdict == VERDICT_DENY ||
	    (judgement->verdict == VERDICT_ALLOW && decision->by_policy == VERDICT_ALLOW))
		return;
	if (judgement->verdict == VERDICT_CONFIRM &&
	    !json_get_bool(input->facts, FACT_PREVIEW, true))
		say_why_asked_again(judgement);
	rely_on_what_is_shown(input, judgement);
	if (who->mode == MODE_MANUAL || is_anothers || !takes_grants)
		remember_nothing(judgement);
}

struct call_terms
decision_terms(const struct decision *decision, const struct call_input *input)
{
	bool is_approved = has_a_yes(input, &decision->judgement);

	/* A server's card shows all that a yes lets commands steer. */
	bool starts_server =
	    decision->policy_contains && text_equal(input->tool_name, "server_start");

	return (struct call_terms){
		.mask = decision->policy_contains && !is_approved && !decision->is_granted_whole,
		.unasked =
		    starts_server || (decision_leaves_containment(decision, input) && !is_approved),
	};
}

/* A wrong guess about the sandbox or containment could only make the verdict stricter. */
bool
judgement_rests_on_guesses(const struct judgement *judgement)
{
	size_t harmless = (size_t)(json_object_get(judgement->facts, FACT_SANDBOX) != NULL) +
	    (size_t)(json_object_get(judgement->facts, FACT_CONTAINED) != NULL);

	return json_object_size(judgement->facts) > harmless;
}
