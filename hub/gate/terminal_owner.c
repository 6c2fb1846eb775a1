#include "hub/gate/terminal_owner.h"

#include "lib/text.h"
#include "protocol/facts.h"

/* A rule's own question stays beside ours. */
static void
ask(enum verdict *verdict, char **reason, const char *owner)
{
	bool asked = *verdict == VERDICT_CONFIRM;
	char *both = xasprintf("%s%s%s%s opened this terminal", asked ? *reason : "",
	    asked ? "; and " : "", text_equal(owner, CALLER_OPERATOR) ? "the " : "", owner);

	free(*reason);
	*reason = both;
	*verdict = VERDICT_CONFIRM;
}

bool
terminal_owner_apply(const struct call_input *input, struct judgement *judgement)
{
	const char *owner = json_get_text(input->facts, FACT_OWNER);

	if (owner == NULL)
		return false;
	json_object_set_new(judgement->facts, FACT_OWNER, json_text(owner));
	if (judgement->verdict == VERDICT_DENY)
		return true;
	ask(&judgement->verdict, &judgement->reason, owner);
	for (size_t i = 0; i < judgement->part_count; i++) {
		struct judged_part *part = &judgement->parts[i];

		if (part->verdict == VERDICT_ALLOW)
			part->rule = part->rule_line = 0;
		ask(&part->verdict, &part->reason, owner);
	}
	return true;
}
