#include "policy/rules/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <string.h>
#include <time.h>

#include "lib/regex.h"
#include "lib/text.h"

/* PCRE2 bounds the steps from one starting point, so the clock is read between groups of them. */
#define MATCH_LIMIT 200000
#define HEAP_LIMIT_KIB 32768 /* partial matching has no JIT, and keeps its stack there */
#define STARTS_PER_SEARCH 128
#define BUDGET_NS 250000000
#define WATCH_AFTER_NS 2000000

struct pattern {
	char *text;
	struct regex *regex;
	bool anchored;
	bool matches_anything; /* the usual .*, which needs no search */
};

struct pattern *
pattern_compile(const char *text, bool whole, struct error *err)
{
	struct regex *regex = regex_compile(
	    text, REGEX_DOT_ALL | REGEX_OFFSET_LIMIT | (whole ? REGEX_WHOLE : 0), err);
	uint32_t flags;

	if (regex == NULL)
		return NULL;
	pcre2_pattern_info(regex->code, PCRE2_INFO_ALLOPTIONS, &flags);

	struct pattern *pattern = xmalloc(sizeof(*pattern));
	*pattern = (struct pattern){
		.text = xstrdup(text),
		.regex = regex,
		.anchored = (flags & PCRE2_ANCHORED) != 0,
		.matches_anything = whole && strcmp(text, ".*") == 0,
	};
	pcre2_set_match_limit(regex->context, MATCH_LIMIT);
	pcre2_set_heap_limit(regex->context, HEAP_LIMIT_KIB);
	return pattern;
}

void
pattern_free(struct pattern *pattern)
{
	if (pattern == NULL)
		return;
	regex_free(pattern->regex);
	free(pattern->text);
	free(pattern);
}

const char *
pattern_text(const struct pattern *pattern)
{
	return pattern->text;
}

bool
pattern_is_anchored(const struct pattern *pattern)
{
	return pattern->anchored;
}

static int64_t
read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* A busy machine must not deny calls, so processor time decides. It costs a system call to read. */
static void
charge(struct pattern_budget *budget, int64_t elapsed_ns)
{
	budget->searched_ns += elapsed_ns;
	if (budget->searched_ns < WATCH_AFTER_NS)
		return;
	if (budget->deadline_ns == 0)
		budget->deadline_ns = read_clock(CLOCK_THREAD_CPUTIME_ID) + BUDGET_NS;
	else if (budget->searched_ns > BUDGET_NS)
		budget->spent |= read_clock(CLOCK_THREAD_CPUTIME_ID) > budget->deadline_ns;
}

void
pattern_budget_add(struct pattern_budget *budget, const struct pattern_budget *other)
{
	budget->spent |= other->spent;
	charge(budget, other->searched_ns);
}

/* PCRE2's result. Any error has been turned into no match and a spent budget. */
static int
search(const struct pattern *pattern, const char *subject, size_t length, uint32_t options,
    struct pattern_budget *budget)
{
	const struct regex *regex = pattern->regex;
	bool once = pattern->anchored || (options & PCRE2_ANCHORED) != 0;

	for (size_t from = 0; !budget->spent; options |= PCRE2_NO_UTF_CHECK) {
		size_t to = from + STARTS_PER_SEARCH;
		while (to < length && utf8_is_continuation(subject[to]))
			to++;
		once |= to >= length;
		pcre2_set_offset_limit(regex->context, once ? PCRE2_UNSET : to);

		int64_t start = read_clock(CLOCK_MONOTONIC);
		int result = pcre2_match(regex->code, (PCRE2_SPTR)subject, length, from, options,
		    regex->match, regex->context);
		charge(budget, read_clock(CLOCK_MONOTONIC) - start);
		if (result >= 0 || result == PCRE2_ERROR_PARTIAL)
			return result;
		budget->spent |= result != PCRE2_ERROR_NOMATCH;
		if (once)
			break;
		from = to;
	}
	return PCRE2_ERROR_NOMATCH;
}

bool
pattern_found(const struct pattern *pattern, const char *subject, size_t length,
    struct pattern_budget *budget)
{
	return pattern->matches_anything || search(pattern, subject, length, 0, budget) >= 0;
}

bool
pattern_admits(const struct pattern *pattern, const char *name, struct pattern_budget *budget)
{
	if (name == NULL)
		name = "";
	return pattern == NULL || pattern_found(pattern, name, strlen(name), budget);
}

size_t
pattern_match_end(const struct pattern *pattern)
{
	return pcre2_get_ovector_pointer(pattern->regex->match)[1];
}

size_t
pattern_longest_end(const struct pattern *pattern, const char *subject, size_t length)
{
	const struct regex *regex = pattern->regex;
	size_t end = pattern_match_end(pattern), start = pcre2_get_startchar(regex->match);
	int workspace[512];

	/* Only this matcher tries every alternative, and it lists the longest first. */
	pcre2_set_offset_limit(regex->context, PCRE2_UNSET);
	if (pcre2_dfa_match(regex->code, (PCRE2_SPTR)subject, length, start, PCRE2_ANCHORED,
		regex->match, regex->context, workspace, COUNT_OF(workspace)) < 0)
		return end;
	return pattern_match_end(pattern);
}

bool
pattern_found_in_prefix(const struct pattern *pattern, const char *subject, size_t length,
    struct pattern_budget *budget)
{
	/* "Not followed by" holds at any end, so such a match must not have looked that far. */
	bool looks_ahead = strstr(pattern->text, "(?!") != NULL;

	return search(pattern, subject, length, looks_ahead ? PCRE2_PARTIAL_HARD : PCRE2_NOTEOL,
		   budget) >= 0;
}

bool
pattern_may_continue(const struct pattern *pattern, const char *subject, size_t length,
    struct pattern_budget *budget)
{
	return search(pattern, subject, length, PCRE2_ANCHORED | PCRE2_PARTIAL_HARD, budget) !=
	    PCRE2_ERROR_NOMATCH;
}
