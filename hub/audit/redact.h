/* Making callers' text fit to keep or to show: bounded, and for the record with secrets masked. */
#ifndef HUB_AUDIT_REDACT_H
#define HUB_AUDIT_REDACT_H

#include "lib/format/json.h"

/* A new string without NULs, in which what obviously is a secret reads "***". */
json_t *redact_secrets(const char *bytes, size_t length);

struct redaction {
	size_t max_string_bytes;
	size_t bytes_left; /* for all of the value; what does not fit is left out */
	bool mask;
	bool cut; /* set when something was left out */
};

/* A new, bounded copy. A string that was cut says by how much. */
json_t *redact_value(const json_t *value, struct redaction *redaction);

#endif
