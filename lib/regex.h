/* PCRE2 on UTF-8, compiled to machine code where possible, with a bound on backtracking. */
#ifndef LIB_REGEX_H
#define LIB_REGEX_H

#include "lib/buf.h"
#include "lib/error.h"

enum regex_option {
	REGEX_IGNORE_CASE = 1 << 0,
	REGEX_LINES = 1 << 1, /* ^ and $ match at each line; else only at the subject's ends */
	REGEX_DOT_ALL = 1 << 2,
	REGEX_LITERAL = 1 << 3,      /* plain text; combines only with REGEX_IGNORE_CASE */
	REGEX_WHOLE = 1 << 4,        /* it must match all of the subject */
	REGEX_OFFSET_LIMIT = 1 << 5, /* the caller will use pcre2_set_offset_limit() */
};

enum regex_result {
	REGEX_NO_MATCH,
	REGEX_MATCH,
	REGEX_GAVE_UP, /* too much backtracking, or invalid UTF-8: neither a yes nor a no */
};

/* The members are for callers that include <pcre2.h> to search in other ways. */
struct regex {
	struct pcre2_real_code_8 *code;
	struct pcre2_real_match_data_8 *match;
	struct pcre2_real_match_context_8 *context;
};

struct regex *regex_compile(const char *pattern, unsigned options, struct error *err);
void regex_free(struct regex *regex);

/* The bound is on steps from each starting point, so callers also cap the subject's length. */
enum regex_result regex_search(const struct regex *regex, const char *subject, size_t length);

/* Appends the subject with every match replaced; $1 names a group. Nothing if it gives up. */
enum regex_result regex_replace(const struct regex *regex, const char *subject, size_t length,
    const char *replacement, struct buf *out);

#endif
