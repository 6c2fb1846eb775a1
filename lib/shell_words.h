/* A command line that runs without a shell. The policy and the agent must read it alike. */
#ifndef LIB_SHELL_WORDS_H
#define LIB_SHELL_WORDS_H

#include "lib/error.h"

/*
 * Splits at blanks and newlines, with POSIX quoting ('…', "…" and backslash) and nothing else: no
 * expansions, operators or comments. Returns a NULL-terminated array, which is empty for a blank
 * line, or NULL if a quote is left open or the line ends in a backslash.
 */
char **shell_words_split(const char *line, struct error *err);
void shell_words_free(char **words);

#endif
