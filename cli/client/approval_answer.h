/* The lines that answer an approval, in every command that asks on a terminal. */
#ifndef CLI_CLIENT_APPROVAL_ANSWER_H
#define CLI_CLIENT_APPROVAL_ANSWER_H

#include "lib/format/json.h"

/* The commonest answers that the card offers, for a prompt. */
const char *approval_answer_hint(const json_t *card) NEVER_NULL;

/* Whether the line asks for the list of all answers; and that list. */
bool approval_answer_wants_help(const char *line);
void approval_answer_print_help(FILE *to, const json_t *card);

/* A new body for POST /api/approvals/ID, or NULL if the line is no answer to that card. */
json_t *approval_answer_read(const char *line, const json_t *card);

/*
 * False if the answer has a prefix with which no part of the card's command starts. The hub refuses
 * such a prefix; where the line may also be a message, this tells "a better way is…" from "a npm".
 */
bool approval_answer_fits(const json_t *answer, const json_t *card);

/* The commands that answer these cards from another terminal. */
void approval_answer_print_commands(FILE *to, const json_t *cards);

#endif
