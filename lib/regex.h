/* PCRE2 on UTF-8, compiled to machine code where possible, with a bound on backtracking. */
#ifndef LIB_REGEX_H
#define LIB_REGEX_H

#include "lib/buf.h"
#include "lib/error.h"

enum regex_option {
	REGEX_IGNORE_CASE = 1 << 0,
	REGEX_LINES = 1 << 1, /* ^ and $ match at each line; else only at the subject's ends */
	REGEX_DOT_ALL = 1 << 2,
	REGEX_LITERAL = 1 << 3, /* plain text; combines only with REGEX_IGNORE_CASE */
};

enum regex_result {
	REGEX_NO_MATCH,
	REGEX_MATCH,
	REGEX_GAVE_UP, /* too much backtracking, or invalid UTF-8: neither a yes nor a no */
};

struct regex;

struct regex *regex_compile(const char *pattern, unsigned options, struct error *err);
void regex_free(struct regex *regex);

/* The bound is on steps from each starting point, so callers also cap the subject's length. */
enum regex_result regex_search(const struct regex *regex, const char *subject, size_t length);

/* Appends the subject with every match replaced; $1 names a group. Nothing if it gives up. */
enum regex_result regex_replace(const struct regex *regex, const char *subject, size_t length,
    const char *replacement, struct buf *out);

#endif
