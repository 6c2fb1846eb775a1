/* find's expression, which is not made of ordinary options. */
#ifndef POLICY_PROGRAMS_FIND_H
#define POLICY_PROGRAMS_FIND_H

#include "policy/context/findings.h"

/* Finds its paths and whether it only reads, from the expanded arguments. */
void find_analyze(struct eval *eval, struct findings *findings);

/*
 * Finds the next command that find runs, looking from words[*end] on. It is then words[*start] up
 * to words[*end], and the word before it is the -exec or its like.
 */
bool find_next_command(const struct findings *findings, size_t *start, size_t *end);

/* Puts what is known of the files in place of {} in that command. Give it a copy of the findings.
 */
void find_fill_command(struct eval *eval, struct findings *findings, size_t start, size_t end);

#endif
