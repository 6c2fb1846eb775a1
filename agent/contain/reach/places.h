/*
 * Where the person's tools keep things. A place is an absolute path, one from the home folder, or
 * one from a variable, as in "$CARGO_HOME/registry". A list of places is separated by spaces.
 */
#ifndef AGENT_CONTAIN_REACH_PLACES_H
#define AGENT_CONTAIN_REACH_PLACES_H

#include "lib/format/json.h"

struct places {
	const char *home;
	const json_t *variables; /* of the person's shell, or NULL. Our own stand in for the rest */
};

/* Its value, or NULL if it is unset or empty. */
const char *places_variable(const struct places *places, const char *name);

/* A new absolute path; or NULL if its variable is not set, and has no default. */
char *places_locate(const struct places *places, const char *place);

/* The next word of a list as a new string, or NULL at its end. */
char *places_next(const char **list, const char *separators);

/* Whether a list holds that word. */
bool places_include(const char *list, const char *word);

#endif
