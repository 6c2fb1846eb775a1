/* Where a secret value ends, in text that may be a shell line, or quote a part of one. */
#ifndef PROTOCOL_SECRETS_SECRET_VALUE_H
#define PROTOCOL_SECRETS_SECRET_VALUE_H

#include "protocol/secrets/pattern.h"

struct quoted_text {
	const char *bytes; /* borrowed */
	size_t length;
	bool may_run;
	char *quotes;      /* for each byte, the quote that is open before it, or 0 */
	size_t sure_until; /* from here on, what looks quoted might run after all */
};

void quoted_text_init(struct quoted_text *text, const char *bytes, size_t length, bool may_run);
void quoted_text_clear(struct quoted_text *text);

/* The end of the simple command that goes on at `at`. */
size_t quoted_text_command_end(const struct quoted_text *text, size_t at);

/* The value that starts there, without its quotes. It is empty if it only names a variable. */
struct span secret_value_at(const struct quoted_text *text, size_t at);

/* As much of the span as cannot be a command. */
struct span secret_value_clip(const struct quoted_text *text, struct span span);

#endif
