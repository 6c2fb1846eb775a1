#include "cli/args/flags.h"

#include <getopt.h>
#include <string.h>

#include "lib/text.h"

/* "-": operands come in order, whatever POSIXLY_CORRECT says. ":": we print the messages. */
#define SHORT_OPTIONS "-:"
#define OPERAND 1
#define FIRST_OPTION 256 /* getopt_long() returns this plus the option's index */

/* Each flag may also be spelt as its key is, with _ for -. */
static struct option *
long_options_new(const char *command)
{
	size_t count = 0;

	while (options[count].key != NULL)
		count++;
	struct option *table = xcalloc(2 * count + 1, sizeof(*table)), *next = table;

	for (size_t i = 0; i < count; i++) {
		if (options[i].no_flag ||
		    (command != NULL && !option_applies(&options[i], command)))
			continue;
		int has_arg =
		    options[i].kind == OPTION_SWITCH ? optional_argument : required_argument;
		char *flag = option_flag(&options[i]);

		*next++ =
		    (struct option){ xstrdup(flag + 2), has_arg, NULL, FIRST_OPTION + (int)i };
		*next++ = (struct option){ xstrdup(options[i].key), has_arg, NULL,
			FIRST_OPTION + (int)i };
		free(flag);
	}
	return table;
}

/* Describes argv[at], for which getopt_long() has just returned `found`. */
static struct argument
argument_at(char **argv, int at, int found)
{
	struct argument argument = { argv[at], .is_flag = found != OPERAND };
	int index = (found == ':' ? optopt : found) - FIRST_OPTION;

	/* An abbreviation would change its meaning when a flag is added, so it counts as unknown.
	 */
	if (index >= 0 &&
	    option_is_named(&options[index], argv[at] + 2, strcspn(argv[at] + 2, "=")))
		argument.option = &options[index];
	if (argument.option != NULL && !(optind > at + 1 && text_starts_with(optarg, "--")))
		argument.value = optarg;
	else
		optind = at + 1; /* the next word is not its value */
	return argument;
}

struct argument *
flags_split(const char *command, char **words)
{
	struct option *table = long_options_new(command);
	int argc = 1, found;

	while (words[argc - 1] != NULL)
		argc++;
	char **argv = xcalloc((size_t)argc + 1, sizeof(*argv));
	struct argument *arguments = xcalloc((size_t)argc, sizeof(*arguments)), *next = arguments;

	argv[0] = (char *)"signalbox";
	memcpy(argv + 1, words, (size_t)argc * sizeof(*argv));
	optind = 0; /* starts afresh */
	for (int at = 1; (found = getopt_long(argc, argv, SHORT_OPTIONS, table, NULL)) != -1;
	     at = optind)
		if (optind > at) /* or else it is inside a word such as -la */
			*next++ = argument_at(argv, at, found);
	while (optind < argc)
		(next++)->word = argv[optind++];

	for (const struct option *entry = table; entry->name != NULL; entry++)
		free((char *)entry->name);
	free(table);
	free(argv);
	return arguments;
}
