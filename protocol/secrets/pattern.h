/* A fixed pattern that ignores case. It is compiled at its first use, and any thread may use it. */
#ifndef PROTOCOL_SECRETS_PATTERN_H
#define PROTOCOL_SECRETS_PATTERN_H

#include <stdbool.h>
#include <stddef.h>

struct span {
	size_t start, end;
};

/* Keep it in a static variable, and always pass the same source with it. */
struct pattern {
	_Atomic(struct regex *) compiled;
};

/* The first match in a part of valid UTF-8. A search that gives up finds nothing. */
bool pattern_find(struct pattern *pattern, const char *source, const char *text, struct span within,
    struct span *match);

/* Whether it matches in any bytes. */
bool pattern_matches(struct pattern *pattern, const char *source, const char *bytes, size_t length);

#endif
