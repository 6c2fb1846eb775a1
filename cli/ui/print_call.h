/* A call as people see it: a line of the log, or the card of an approval. */
#ifndef CLI_UI_PRINT_CALL_H
#define CLI_UI_PRINT_CALL_H

#include "lib/format/json.h"

/* One line for an entry of the audit log; `in_full` adds its id and date. */
void print_call_entry(const json_t *entry, bool in_full);

/* Who asks, the command with the parts that ask marked, why, and what "always" covers. */
void print_call_card(FILE *to, const json_t *card);

/* A diff, or other text of several lines, indented. */
void print_call_diff(FILE *to, const json_t *text);

#endif
