/* Any bytes as a shell line, through the parser and the judge under the default policy. */
#include <string.h>

#include "lib/text.h"
#include "policy/judge.h"
#include "protocol/facts.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void
require(bool holds)
{
	if (!holds)
		abort();
}

static void
check(const struct judgement *judgement, size_t size)
{
	enum verdict strictest = VERDICT_ALLOW;

	for (size_t i = 0; i < judgement->part_count; i++) {
		const struct judged_part *part = &judgement->parts[i];

		require(part->start <= part->end && part->end <= size);
		require(part->grant_key == NULL ||
		    utf8_valid(part->grant_key, strlen(part->grant_key)));
		strictest = part->verdict > strictest ? part->verdict : strictest;
	}
	require(judgement->verdict == strictest);
	/* These lines are too short to make a regex run away, so only a broken subject could. */
	require(!text_starts_with(judgement->reason, "a regex of the policy took too long") ||
	    size > 200);
	json_decref(judgement_to_json(judgement));
	free(judgement_denial(judgement));
}

/* Answers as an agent would whose every glob matches a file and a link that leads outside. */
static void
expand_globs(json_t *facts)
{
	const char *pattern;
	json_t *value;

	json_object_foreach(json_object_get(facts, FACT_GLOBS), pattern, value)
		json_object_set_new(json_object_get(facts, FACT_GLOBS), pattern,
		    json_build("[[ss][ss]]", "/home/me/ws/a b", "/home/me/ws/a b", "/home/me/ws/l",
			"/etc"));
}

int
LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static struct policy *policy;
	struct judgement first, second;
	struct error err;

	/* A line comes as JSON, which is UTF-8, or as an argument, which holds no NUL. */
	if (!utf8_valid((const char *)bytes, size) && memchr(bytes, 0, size) != NULL)
		return 0;
	if (policy == NULL)
		policy = xcheck(policy_parse(
		    "policy.yaml", policy_builtin_text, strlen(policy_builtin_text), &err));

	json_t *arguments = json_build(
	    "{so}", "command", json_stringn_nocheck(size > 0 ? (const char *)bytes : "", size));
	struct policy_question question = { .tool_name = "terminal_exec",
		.tool = catalog_find("terminal_exec"),
		.arguments = arguments,
		.caller = "local",
		.root = "/home/me/ws",
		.home = "/home/me",
		.facts_checked = true };

	policy_judge(policy, &question, &first);
	check(&first, size);
	if (json_object_get(first.facts, FACT_GLOBS) != NULL && size % 2 == 0) {
		expand_globs(first.facts);
		question.facts = first.facts;
	} else {
		question.root = question.home = NULL;
		question.facts_checked = false;
	}
	policy_judge(policy, &question, &second);
	check(&second, size);
	judgement_clear(&first);
	judgement_clear(&second);
	json_decref(arguments);
	return 0;
}
