/* Text as a regex that matches only that text. */
#ifndef CLI_POLICY_LITERAL_H
#define CLI_POLICY_LITERAL_H

#include "lib/buf.h"

/* What it appends is printable ASCII without quotes, so that no editor or lint takes it amiss. */
void literal_append(struct buf *regex, const char *text);

#endif
