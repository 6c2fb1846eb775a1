/* A rule's regex. Unlike lib/regex.h, it has partial matching and a limit on processor time. */
#ifndef POLICY_RULES_PATTERN_H
#define POLICY_RULES_PATTERN_H

#include <stdbool.h>
#include <stdint.h>

#include "lib/error.h"

struct pattern;

/* The processor time that one verdict's searches share. Start from { 0 }. */
struct pattern_budget {
	int64_t searched_ns, deadline_ns;
	bool spent; /* a search gave up. From then on none matches, and the caller must deny */
};

/* With `whole`, it must match all of a subject. */
struct pattern *pattern_compile(const char *text, bool whole, struct error *err);
void pattern_free(struct pattern *pattern);
const char *pattern_text(const struct pattern *pattern);

/* Whether every match starts at the first byte. */
bool pattern_is_anchored(const struct pattern *pattern);

bool pattern_found(const struct pattern *pattern, const char *subject, size_t length,
    struct pattern_budget *budget);

/* For a tool's, workspace's or caller's name. A NULL pattern admits any; a NULL name is "". */
bool pattern_admits(const struct pattern *pattern, const char *name, struct pattern_budget *budget);

/* Where the last match ended; and where the longest one does, as far as that can be told. */
size_t pattern_match_end(const struct pattern *pattern);
size_t pattern_longest_end(const struct pattern *pattern, const char *subject, size_t length);

/*
 * For a subject of which only the start is known: whether the regex is found whatever follows; and
 * whether a match from the first byte is possible.
 */
bool pattern_found_in_prefix(const struct pattern *pattern, const char *subject, size_t length,
    struct pattern_budget *budget);
bool pattern_may_continue(const struct pattern *pattern, const char *subject, size_t length,
    struct pattern_budget *budget);

/* Charges to `budget` the searches that were made under another. */
void pattern_budget_add(struct pattern_budget *budget, const struct pattern_budget *other);

#endif
