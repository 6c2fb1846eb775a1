/* Every flag, variable and configuration key, declared once. */
#ifndef CLI_ARGS_OPTIONS_H
#define CLI_ARGS_OPTIONS_H

#include "lib/format/json.h"

enum option_kind {
	OPTION_SWITCH,
	OPTION_TEXT,
	OPTION_URL,
	OPTION_PATH,  /* made absolute */
	OPTION_PATHS, /* the same, and it may be repeated */
	OPTION_CHOICE,
	OPTION_INTEGER,
	OPTION_NUMBER,
	OPTION_DURATION, /* stored as whole seconds */
	OPTION_TREE,     /* only in the configuration file, where its owner reads it */
};

struct option_spec {
	const char *key;      /* its flag is --key, with - for _ */
	const char *commands; /* those that take it, separated by spaces; NULL: all */
	enum option_kind kind;
	const char *value; /* its name in the help; for a choice, the choices separated by | */
	const char *help;  /* NULL: left out of the help */
	const char *default_value;
	const char *variable;
	bool in_config, no_flag;
	double min, max;
};

/* Ends with { 0 }. */
extern const struct option_spec options[];

bool option_applies(const struct option_spec *option, const char *command);

/* `name` may have - or _, and need not end at `length`. */
bool option_is_named(const struct option_spec *option, const char *name, size_t length);

/* Checks `text`, and stores it in `settings` by its key. A relative path starts at `base`. */
int option_store(const struct option_spec *option, const char *text, const char *base,
    json_t *settings, struct error *err);

/* The whole seconds in "90", "90s", "30m", "1.5h" or "7d"; 0 unless that is from 1 s to 366 days.
 */
json_int_t option_duration_s(const char *text);

/* "--state-dir", which the caller frees. */
char *option_flag(const struct option_spec *option);

#endif
