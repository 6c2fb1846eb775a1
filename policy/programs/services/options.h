/* Reading arguments by a list of the options that are allowed, each spelt out. */
#ifndef POLICY_PROGRAMS_SERVICES_OPTIONS_H
#define POLICY_PROGRAMS_SERVICES_OPTIONS_H

#include "policy/context/findings.h"

/* An option with its value, or an operand. */
struct option_use {
	struct option_use *next;
	const char *name;      /* NULL for an operand */
	const char *value;     /* "" for a flag */
	const struct arg *arg; /* which holds the value */
};

/*
 * `flags` and `valued` are lists of names; a flag may be listed with a value, as --a=b. False for
 * any other option, and for an argument that is not literal.
 */
bool options_read(struct eval *eval, const char *flags, const char *valued, const struct arg *args,
    size_t count, struct option_use **uses);

/* The text, unless it is unknown or a file's name has decided it. */
const char *options_literal(const struct eval *eval, const struct arg *arg);

#endif
