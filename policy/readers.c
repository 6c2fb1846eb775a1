#include "policy/readers.h"

#include "policy/judge.h"
#include "protocol/facts.h"

static const char rules[] = "rules:\n"
			    "  - {match: {read_only: true}, action: allow}\n"
			    "  - {match: {tool: agent_run_skill, read_only: true}, action: allow}\n"
			    "  - {match: {tool: '.*'}, action: confirm}\n";

bool
readers_cover(const struct policy_question *question)
{
	static struct policy *policy;
	const struct param *sandbox = tool_param(question->tool, PARAM_SANDBOX);
	json_t *arguments = json_copy((json_t *)question->arguments);
	json_t *facts = json_copy((json_t *)question->facts);
	struct policy_question asked = *question;
	struct judgement judgement;
	struct error err;

	if (policy == NULL)
		policy = xcheck(policy_parse("readers", rules, sizeof(rules) - 1, &err));
	/* Outside the sandbox every line asks, and a reader still only reads. */
	if (sandbox != NULL)
		json_object_del(arguments, sandbox->name);
	json_object_del(facts, FACT_SANDBOX);
	asked.arguments = arguments;
	asked.facts = facts;
	asked.facts_checked &= json_object_get(facts, FACT_GLOBS) != NULL;
	policy_judge(policy, &asked, &judgement);

	bool is_covered = judgement.verdict == VERDICT_ALLOW;
	judgement_clear(&judgement);
	json_decref(arguments);
	json_decref(facts);
	return is_covered;
}
