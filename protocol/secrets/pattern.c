#include "protocol/secrets/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdatomic.h>

#include "lib/regex.h"
#include "lib/text.h"

/* No lock, which a forked worker could find taken: of two threads, the later discards its copy. */
static const struct regex *
compiled(struct pattern *pattern, const char *source)
{
	struct regex *known = atomic_load(&pattern->compiled);
	struct error err;

	if (known != NULL)
		return known;
	struct regex *fresh = xcheck(regex_compile(source, REGEX_IGNORE_CASE, &err));

	if (atomic_compare_exchange_strong(&pattern->compiled, &known, fresh))
		return fresh;
	regex_free(fresh);
	return known;
}

bool
pattern_find(struct pattern *pattern, const char *source, const char *text, struct span within,
    struct span *match)
{
	const struct regex *regex = compiled(pattern, source);
	pcre2_match_data *data = xcheck(pcre2_match_data_create(1, NULL));
	bool found = pcre2_match(regex->code, (PCRE2_SPTR)text, within.end, within.start,
			 PCRE2_NO_UTF_CHECK, data, regex->context) >= 0;

	if (found) {
		const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(data);

		*match = (struct span){ ends[0], ends[1] };
	}
	pcre2_match_data_free(data);
	return found;
}

bool
pattern_matches(struct pattern *pattern, const char *source, const char *bytes, size_t length)
{
	struct buf valid = { 0 };
	struct span match;

	if (!utf8_valid(bytes, length)) {
		utf8_repair(&valid, bytes, length);
		bytes = valid.data;
		length = valid.length;
	}
	bool found = pattern_find(pattern, source, bytes, (struct span){ 0, length }, &match);

	buf_free(&valid);
	return found;
}
