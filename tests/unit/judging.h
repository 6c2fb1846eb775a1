/* Shorthand for the policy's tests. The workspace is /home/me/ws. */
#ifndef TESTS_UNIT_JUDGING_H
#define TESTS_UNIT_JUDGING_H

#include <string.h>

#include "lib/os/file.h"
#include "policy/judge.h"
#include "tests/unit/unit.h"

#define ROOT "/home/me/ws"

static inline struct policy *
load_text(const char *text)
{
	struct error err;
	struct policy *policy = policy_parse("p.yaml", text, strlen(text), &err);

	if (policy == NULL)
		fail_msg("%s", err.message);
	return policy;
}

static inline char *
read_source(const char *name)
{
	char *path =
	    xasprintf("%s/%s", getenv("SOURCE_ROOT") != NULL ? getenv("SOURCE_ROOT") : ".", name);
	struct buf text = { 0 };
	struct error err;

	if (file_read(path, MIB(1), &text, &err) == -1)
		fail_msg("%s", err.message);
	free(path);
	return buf_take(&text);
}

static inline struct policy *
load_file(const char *name)
{
	char *text = read_source(name);
	struct policy *policy = load_text(text);

	free(text);
	return policy;
}

/* JSON with ' in place of ". NULL gives NULL. */
static inline json_t *
json_of(const char *text)
{
	struct error err;

	if (text == NULL)
		return NULL;

	char *copy = xstrdup(text);
	for (char *at = copy; (at = strchr(at, '\'')) != NULL;)
		*at = '"';
	json_t *json = json_parse(copy, strlen(copy), &err);
	if (json == NULL)
		fail_msg("%s in %s", err.message, text);
	free(copy);
	return json;
}

static inline struct policy_question
question_of(const char *tool, const json_t *arguments)
{
	return (struct policy_question){ .tool_name = tool,
		.tool = catalog_find(tool),
		.arguments = arguments,
		.workspace = "ws",
		.caller = "local",
		.root = ROOT,
		.home = "/home/me",
		.facts_checked = true };
}

/* These two give a judgement that lasts until the next. `facts` is as for json_of(). */
static inline const struct judgement *
judge_take(const struct policy *policy, const char *tool, json_t *arguments, const char *facts)
{
	static struct judgement judgement;
	struct policy_question question = question_of(tool, arguments);
	json_t *known = json_of(facts);

	question.facts = known;
	judgement_clear(&judgement);
	policy_judge(policy, &question, &judgement);
	json_decref(known);
	json_decref(arguments);
	return &judgement;
}

static inline const struct judgement *
judge_line(const struct policy *policy, const char *line, const char *facts)
{
	return judge_take(policy, "terminal_exec",
	    json_build("{so}", "command", json_string_nocheck(line)), facts);
}

static inline void
expect_verdict(const struct judgement *judgement, enum verdict verdict, const char *what)
{
	if (judgement->verdict != verdict)
		fail_msg("%s: %s (%s), not %s", what, verdict_name(judgement->verdict),
		    judgement->reason, verdict_name(verdict));
}

static inline void
expect_contains(const char *text, const char *part)
{
	if (text == NULL || strstr(text, part) == NULL)
		fail_msg("\"%s\" is not in \"%s\"", part, text != NULL ? text : "(null)");
}

#define EXPECT_LINES(policy, verdict, ...)                                                     \
	do {                                                                                   \
		const char *const lines[] = { __VA_ARGS__ };                                   \
		for (size_t n = 0; n < COUNT_OF(lines); n++)                                   \
			expect_verdict(judge_line(policy, lines[n], NULL), verdict, lines[n]); \
	} while (0)

#endif
