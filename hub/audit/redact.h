/* Making callers' text fit to keep or to show: bounded, and for the record with secrets masked. */
#ifndef HUB_AUDIT_REDACT_H
#define HUB_AUDIT_REDACT_H

#include "lib/format/json.h"

#define REDACT_MASK "***"

/* A new string without NULs, in which the secrets (protocol/secrets/secrets.h) are masked. */
json_t *redact_secrets(const char *bytes, size_t length);

/* The same of the first `max` bytes. A secret that the cut splits is masked too. */
json_t *redact_start(const char *bytes, size_t length, size_t max);

/* The same of the characters from `start` to `end` of a line that is valid UTF-8. */
json_t *redact_part(const char *line, size_t length, size_t start, size_t end);

struct redaction {
	size_t max_string_bytes;
	size_t bytes_left; /* for all of the value; what does not fit is left out */
	bool mask;
	bool mask_contents; /* also what is written or typed, wherever it goes */
	bool cut;           /* set when something was left out */
};

/* A new, bounded copy. A string that was cut says by how much. */
json_t *redact_value(const json_t *value, struct redaction *redaction);

#endif
