/* The call that is to be judged. Code outside policy/ gets this from policy/judge.h. */
#ifndef POLICY_CONTEXT_QUESTION_H
#define POLICY_CONTEXT_QUESTION_H

#include "protocol/tools/catalog.h"

/* Everything is borrowed for the length of policy_judge(). */
struct policy_question {
	const char *tool_name;
	const struct tool *tool; /* NULL for a third party's tool */
	const json_t *arguments; /* without "workspace" */
	const char *workspace;   /* NULL if the call names none */
	const char *caller;
	const char *client; /* whose hook made the call, or NULL */
	const char *root;   /* the workspace's real root; NULL if it did not say */
	const char *top;    /* what a rule's `path` starts from, if that lies above the root */
	const char *home;   /* what ~ means there; NULL if it did not say */
	/* What is known so far (protocol/facts.h), or NULL. The rest is assumed. */
	const json_t *facts;
	/* An agent will check the facts. Otherwise a glob is judged by what it could match. */
	bool facts_checked;
	/* A client runs it by itself, so nothing can be masked or left out of its result. */
	bool is_unfiltered;
	bool reads_ignored, names_only; /* of such a search: see protocol/hooks.h */
};

#endif
