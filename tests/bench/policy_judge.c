/* Times the default policy: on typical lines, and on lines of each shape as they grow. */
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "lib/buf.h"
#include "policy/judge.h"

static const char *const typical[] = {
	"ls -la",
	"git status",
	"git log --oneline -n 20",
	"sed -n '1,80p' src/main.c",
	"cd src && grep -rn TODO . | head -20",
	"npm run lint 2>&1 | grep problems",
	"for f in src/*.c; do wc -l \"$f\"; done",
};

/* A line is `first`, then `repeated` until it is long enough, then `last`. */
static const struct {
	const char *name, *first, *repeated, *last;
} shapes[] = {
	{ "commands", "", "ls src; ", "" },
	{ "arguments", "cat", " src/a.c", "" },
	{ "git arguments", "git add", " src/a.c", "" },
	{ "pipeline that asks", "make", " | tee a", "" },
	{ "substitutions", "echo", " $(pwd -P)", "" },
	{ "one word", "echo ", "abcdefgh", "" },
	{ "here-document", "cat <<E\n", "some $x\n", "E" },
	{ "cd after cd", "", "cd a && ", "ls" },
	{ "loops", "", "for a in 1 2 3; do for b in {1..9}; do cat $a$b; done; done; ", "" },
};

static double
processor_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

/* The best of five batches. */
static double
time_us(const struct policy *policy, const char *line, int batch, enum verdict *verdict)
{
	json_t *arguments = json_build("{ss}", "command", line);
	struct policy_question question = { .tool_name = "terminal_exec",
		.tool = catalog_find("terminal_exec"),
		.arguments = arguments,
		.workspace = "api",
		.caller = "local",
		.root = "/home/me/api",
		.home = "/home/me",
		.facts_checked = true };
	double best = 0;

	for (int round = 0; round < 5; round++) {
		double start = processor_us();
		for (int i = 0; i < batch; i++) {
			struct judgement judgement;
			policy_judge(policy, &question, &judgement);
			*verdict = judgement.verdict;
			judgement_clear(&judgement);
		}
		double each = (processor_us() - start) / batch;
		best = round == 0 || each < best ? each : best;
	}
	json_decref(arguments);
	return best;
}

int
main(void)
{
	enum verdict verdict = VERDICT_DENY;
	struct error err;
	struct policy *policy = xcheck(
	    policy_parse("policy.yaml", policy_builtin_text, strlen(policy_builtin_text), &err));

	printf("%-42s %8s  verdict\n", "line", "us");
	for (size_t i = 0; i < COUNT_OF(typical); i++) {
		double us = time_us(policy, typical[i], 5000, &verdict);
		printf("%-42s %8.1f  %s\n", typical[i], us, verdict_name(verdict));
	}
	printf("\n%-20s %9s %9s %9s %9s  verdict\n", "ms for a line of", "1 KiB", "4 KiB", "16 KiB",
	    "64 KiB");
	for (size_t i = 0; i < COUNT_OF(shapes); i++) {
		printf("%-20s", shapes[i].name);
		for (size_t size = KIB(1); size <= COMMAND_MAX_BYTES; size *= 4) {
			struct buf line = { 0 };

			buf_puts(&line, shapes[i].first);
			while (line.length + strlen(shapes[i].repeated) + strlen(shapes[i].last) <=
			    size)
				buf_puts(&line, shapes[i].repeated);
			buf_puts(&line, shapes[i].last);
			printf(" %9.2f", time_us(policy, buf_text(&line), 1, &verdict) / 1000);
			buf_free(&line);
		}
		printf("  %s\n", verdict_name(verdict));
	}
	policy_free(policy);
	return 0;
}
