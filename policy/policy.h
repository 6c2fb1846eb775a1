/* A policy file, loaded. Nothing in policy/ touches a file, socket, process or database. */
#ifndef POLICY_POLICY_H
#define POLICY_POLICY_H

#include "lib/format/json.h"

#define POLICY_MAX_BYTES MIB(1)

struct policy;

/* The file's `backend` block. */
struct policy_backend {
	char *name, *url, *path, *transport;
	char *token_file; /* holds the bearer token that the backend wants, or NULL */
	int line;
};

/* The text of conf/policy.yaml. */
extern const char policy_builtin_text[];

/* Compiles the rules and checks their examples. An error reads "NAME:LINE: cause". */
struct policy *policy_parse(const char *name, const char *text, size_t length, struct error *err);
void policy_free(struct policy *policy);

size_t policy_rule_count(const struct policy *policy);

/* Whether it has a rule with `contained: true`. */
bool policy_contains(const struct policy *policy);

/* For showing: a new array of {number, line, action, reason, match}, with the file's keys. */
json_t *policy_outline(const struct policy *policy);

/* NULL if the file has no such block. */
const struct policy_backend *policy_backend(const struct policy *policy);

/* A new array of strings, "NAME:LINE: warning: …", on what is valid but probably not meant. */
json_t *policy_warnings(const struct policy *policy);

#endif
