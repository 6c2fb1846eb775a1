/*
 * Kinds of question, each of which one narrow allow rule could settle: a command's leading words, a
 * host, a folder that is read, a server's tool. A kind is a JSON object with
 *   family  what a person would call the same question, whatever rule it takes
 *   key     equal for the questions that share a rule; missing if no rule may be offered
 *   covers  the rule in words
 * and, to tell which calls the rule could match,
 *   tools   their tools' names; with `foreign`, a server's
 *   starts  how their commands start; with `whole`, nothing may follow
 *   reads   it only reads, in a folder outside
 *   host    the one that it connects to
 * The kinds of one key are merged by json_object_update_recursive().
 */
#ifndef CLI_SUGGEST_KINDS_H
#define CLI_SUGGEST_KINDS_H

#include "policy/judge.h"

struct kinds;

/* For questions that `policy` asks, which is borrowed. */
struct kinds *kinds_new(const struct policy *policy) NEVER_NULL;
void kinds_free(struct kinds *kinds);

/* A new array with a kind for each part that asks, in the judgement of that audit entry. */
json_t *kinds_of_call(struct kinds *kinds, const json_t *entry, const struct judgement *judgement);

/* A new {match, action, …} for a kind that has a key. */
json_t *kind_to_rule(const json_t *kind) NEVER_NULL;

#endif
