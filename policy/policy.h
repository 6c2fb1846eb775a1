/* A policy file, loaded. Nothing in policy/ touches a file, socket, process or database. */
#ifndef POLICY_POLICY_H
#define POLICY_POLICY_H

#include "lib/format/json.h"

#define POLICY_MAX_BYTES MIB(1)
#define POLICY_TEAM_MAX_BYTES KIB(64)
#define POLICY_BUILTIN_NAMES "default, cautious, trusting and strict"

struct policy;

/* The file's `backend` block. */
struct policy_backend {
	char *name, *url, *path, *transport;
	char *token_file; /* holds the bearer token that the backend wants, or NULL */
	int line;
};

/* The text of conf/policy.yaml. */
extern const char policy_builtin_text[];

/* The text of a built-in policy, by its name in `extends`. */
const char *policy_builtin_source(const char *name, struct error *err);

struct policy_source {
	const char *name; /* for errors, and as the `file` of its rules */
	const char
	    *identity; /* its real path, by which a cycle is told; may be NULL for the first */
	const char *text;
	size_t length;
};

/* How the files that `extends` names are read. */
struct policy_reader {
	/*
	 * `path` is as written in the file called `from`. The strings in `out` must outlast the
	 * load. An error reads "PATH: cause", and is ERR_NOT_FOUND for a missing file.
	 */
	int (*read)(const char *from, const char *path, struct policy_source *out, void *arg,
	    struct error *err);
	void *arg;
};

/* Compiles the rules and checks their examples. An error reads "NAME:LINE: cause". */
struct policy *policy_load(
    const struct policy_source *source, const struct policy_reader *reader, struct error *err);

/* The same for a text that can extend only a built-in policy. */
struct policy *policy_parse(const char *name, const char *text, size_t length, struct error *err);

struct policy *policy_load_builtin(const char *name, struct error *err);

/*
 * A repository's .signalbox/policy.yaml: at most 200 confirm and deny rules. Implicit rules, whose
 * line is 0, allow the rest. Examples can take long to check, so an event loop leaves them out.
 */
struct policy *policy_parse_team(
    const char *name, const char *text, size_t length, bool checks_examples, struct error *err);

void policy_free(struct policy *policy);

/* With those that it extends. */
size_t policy_rule_count(const struct policy *policy);

/* Whether it has a rule with `contained: true`. */
bool policy_contains(const struct policy *policy);

/* For showing: a new array of {number, file, line, action, reason, remember, match}. */
json_t *policy_outline(const struct policy *policy);

/* NULL if the file has no such block. */
const struct policy_backend *policy_backend(const struct policy *policy);

/* A new array of strings, "NAME:LINE: warning: …", on what is valid but probably not meant. */
json_t *policy_warnings(const struct policy *policy);

#endif
