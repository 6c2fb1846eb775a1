#include "policy/rules/pattern.h"

#include "lib/text.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <string.h>
#include <time.h>

/* PCRE2 bounds the steps from one starting point, so the clock is read between groups of them. */
#define MATCH_LIMIT 200000
#define STARTS_PER_SEARCH 128
#define BUDGET_NS 250000000
#define WATCH_AFTER_NS 2000000

struct pattern {
	char *text;
	pcre2_code *code;
	pcre2_match_data *match;
	pcre2_match_context *context;
	bool anchored;
	bool matches_anything; /* the usual .*, which needs no search */
};

struct pattern *
pattern_compile(const char *text, bool whole, struct error *err)
{
	uint32_t flags = PCRE2_UTF | PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY | PCRE2_NEVER_BACKSLASH_C |
	    PCRE2_USE_OFFSET_LIMIT | (whole ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0);
	int cause;
	PCRE2_SIZE offset;
	pcre2_code *code =
	    pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, flags, &cause, &offset, NULL);

	if (code == NULL) {
		PCRE2_UCHAR why[256];
		pcre2_get_error_message(cause, why, sizeof(why));
		error_set(err, ERR_BAD_REQUEST, "invalid regex: %s at offset %zu", why, offset);
		return NULL;
	}
	pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
	pcre2_pattern_info(code, PCRE2_INFO_ALLOPTIONS, &flags);

	struct pattern *pattern = xmalloc(sizeof(*pattern));
	*pattern = (struct pattern){
		.text = xstrdup(text),
		.code = code,
		.match = xcheck(pcre2_match_data_create(1, NULL)),
		.context = xcheck(pcre2_match_context_create(NULL)),
		.anchored = (flags & PCRE2_ANCHORED) != 0,
		.matches_anything = whole && strcmp(text, ".*") == 0,
	};
	pcre2_set_match_limit(pattern->context, MATCH_LIMIT);
	pcre2_set_heap_limit(pattern->context, 4096); /* KiB */
	return pattern;
}

void
pattern_free(struct pattern *pattern)
{
	if (pattern == NULL)
		return;
	pcre2_match_context_free(pattern->context);
	pcre2_match_data_free(pattern->match);
	pcre2_code_free(pattern->code);
	free(pattern->text);
	free(pattern);
}

const char *
pattern_text(const struct pattern *pattern)
{
	return pattern->text;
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

/* PCRE2's result. Any error has been turned into no match and a spent budget. */
static int
search(const struct pattern *pattern, const char *subject, size_t length, uint32_t options,
    struct pattern_budget *budget)
{
	bool once = pattern->anchored || (options & PCRE2_ANCHORED) != 0;

	for (size_t from = 0; !budget->spent; options |= PCRE2_NO_UTF_CHECK) {
		size_t to = from + STARTS_PER_SEARCH;
		while (to < length && utf8_is_continuation(subject[to]))
			to++;
		once |= to >= length;
		pcre2_set_offset_limit(pattern->context, once ? PCRE2_UNSET : to);

		int64_t start = read_clock(CLOCK_MONOTONIC);
		int result = pcre2_match(pattern->code, (PCRE2_SPTR)subject, length, from, options,
		    pattern->match, pattern->context);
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

size_t
pattern_match_end(const struct pattern *pattern)
{
	return pcre2_get_ovector_pointer(pattern->match)[1];
}

size_t
pattern_longest_end(const struct pattern *pattern, const char *subject, size_t length)
{
	size_t end = pattern_match_end(pattern), start = pcre2_get_startchar(pattern->match);
	int workspace[512];

	/* Only this matcher tries every alternative, and it lists the longest first. */
	pcre2_set_offset_limit(pattern->context, PCRE2_UNSET);
	if (pcre2_dfa_match(pattern->code, (PCRE2_SPTR)subject, length, start, PCRE2_ANCHORED,
		pattern->match, pattern->context, workspace, COUNT_OF(workspace)) < 0)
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
