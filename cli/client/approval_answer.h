/* The lines that answer an approval, in every command that asks on a terminal. */
#ifndef CLI_CLIENT_APPROVAL_ANSWER_H
#define CLI_CLIENT_APPROVAL_ANSWER_H

#include "lib/format/json.h"

/* The answers that the card offers. */
const char *approval_answer_hint(const json_t *card) NEVER_NULL;

/*
 * A new body for POST /api/approvals/ID, or NULL if the line is no answer. Only "a" and "always"
 * may be followed by further words, which are the prefix.
 */
json_t *approval_answer_read(const char *line);

/*
 * False if the answer has a prefix with which no part of the card's command starts. The hub refuses
 * such a prefix; where the line may also be a message, this tells "a better way is…" from "a npm".
 */
bool approval_answer_fits(const json_t *answer, const json_t *card);

#endif
