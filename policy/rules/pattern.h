/* A rule's regex. Beyond lib/regex.h it answers questions about cut subjects, against a clock. */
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

bool pattern_found(const struct pattern *pattern, const char *subject, size_t length,
    struct pattern_budget *budget);

/* Where the last match ended; and where the longest one does, as far as that can be told. */
size_t pattern_match_end(const struct pattern *pattern);
size_t pattern_longest_end(const struct pattern *pattern, const char *subject, size_t length);

/* For a subject that goes on unseen: whether it is found already; whether it may match from 0. */
bool pattern_found_before_cut(const struct pattern *pattern, const char *subject, size_t length,
    struct pattern_budget *budget);
bool pattern_alive_at_cut(const struct pattern *pattern, const char *subject, size_t length,
    struct pattern_budget *budget);

#endif
