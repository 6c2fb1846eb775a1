/* Splits a command line into flags and operands, by the table in options.c. */
#ifndef CLI_ARGS_FLAGS_H
#define CLI_ARGS_FLAGS_H

#include "cli/args/options.h"

/* An operand, or a flag with its value. The strings point into the command line. */
struct argument {
	char *word;
	bool is_flag;
	const struct option_spec *option; /* NULL for an operand or an unknown flag */
	char *value;                      /* NULL if none was given */
};

/*
 * Reads the flags of `command`, or with NULL those of any command, wherever they stand before "--".
 * A flag is spelt in full. A switch takes a value only after "=", and so does any flag if the value
 * starts with "--". `words` ends with NULL, as does the `word` of the result, which the caller
 * frees.
 */
struct argument *flags_split(const char *command, char **words) NEVER_NULL;

#endif
