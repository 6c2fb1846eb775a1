/* A subcommand, and what it is run with. Its flags are in options.c; cli/main.c lists it. */
#ifndef CLI_ARGS_COMMAND_H
#define CLI_ARGS_COMMAND_H

#include "lib/format/json.h"

#define DEFAULT_PORT 9876
#define LOCAL_HUB_URL "http://localhost:%d"
#define STATE_BELOW_HOME ".local/state"
#define EXIT_USAGE 2
#define ANY_NUMBER 1000000

struct invocation {
	const struct command *command;
	char **words; /* what is not a flag; ends with NULL */
	size_t word_count;
	json_t *flags;    /* by key, what the command line set */
	json_t *settings; /* flags over variables over signalbox.yaml over defaults */
	char *hub_url;    /* without a trailing slash */
	char *state_dir;  /* absolute; it may not exist */
	char *config_dir, *config_file, *user_policy_file;
	char *token; /* the one that the user gave, or NULL */
	bool json;
	char *problem; /* see `reports_problem` */
};

struct command {
	const char *name;
	const char *usage; /* what follows the name; a line for each form */
	const char *summary;
	size_t min_words, max_words;
	int (*run)(const struct invocation *invocation); /* returns the exit status */
	/* It is run after bad arguments or settings too, with `problem` and what could be read. */
	bool reports_problem;
	bool takes_only_flags; /* no setting comes from signalbox.yaml or from a variable */
};

/* Reads the arguments after the command's name. Returns 0, or an exit status after a message. */
int invocation_read(struct invocation *invocation, const struct command *command, char **arguments);
void invocation_clear(struct invocation *invocation);

/* The port on which a hub with these settings listens. */
int invocation_hub_port(const struct invocation *invocation);

/* A new record for protocol/last_start.h. */
json_t *invocation_start_record(const struct invocation *invocation);

/* The strings of a list setting and then NULL; the caller frees the array alone. */
const char **invocation_list(const struct invocation *invocation, const char *key);

/* The words from `first` on as a shell line: one word is the line, and several are quoted. */
char *invocation_shell_line(const struct invocation *invocation, size_t first);

/* Each prints a message and returns the exit status: 1, and 2. */
int command_fail(const struct error *err);
int command_misused(const struct command *command, const char *format, ...) PRINTF_LIKE(2, 3);

void command_print_help(const struct command *command);

#endif
