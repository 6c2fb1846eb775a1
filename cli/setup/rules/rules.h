/* A client's own rules on commands, in a form that is the same for every client. */
#ifndef CLI_SETUP_RULES_RULES_H
#define CLI_SETUP_RULES_RULES_H

#include "lib/arena.h"
#include "lib/format/json.h"
#include "policy/rules/verdict.h"

#define CLIENT_RULES_MAX 2000
#define CLIENT_RULE_MAX_BYTES 1000

enum rule_subject {
	RULE_ON_COMMAND, /* the words of one command */
	RULE_ON_LINE,    /* the line as typed, since the rule has quotes or operators */
	RULE_ON_READ,    /* a path */
	RULE_ON_WRITE,
};

struct client_rule {
	enum verdict verdict;
	double rank;             /* a looser rule of a higher rank makes an exception to it */
	const char *text, *file; /* as written, and where */

	enum rule_subject subject;
	const char *regex;      /* but for a path, it matches from the start and has no ^ */
	const char *start;      /* the text that all its matches start with */
	const char *samples[2]; /* lines that it matches; NULL where none is known */
	bool is_in_workspace;   /* of a path */
};

/* Start from { 0 }. The arena holds every string. */
struct client_rules {
	struct arena arena;
	struct client_rule *items;
	size_t count;
	const char *file;     /* the one that is being read, as it is shown */
	json_t *untranslated; /* sentences; NULL until there is one */
};

void client_rules_add(struct client_rules *rules, struct client_rule rule);

/* Notes that something in the file is not carried over, and why. */
void client_rules_skip(struct client_rules *rules, const char *text, const char *why);

void client_rules_clear(struct client_rules *rules);

/*
 * A new array of {rule, text, file, samples, is_for_all}, one for each deny and ask rule, where
 * `rule` is a policy's {match, action, …} and is known to load. No allow rule is ever made.
 */
json_t *client_rules_translate(struct client_rules *rules, const char *client, const char *title);

#endif
