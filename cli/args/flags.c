#include "cli/args/flags.h"

#include <getopt.h>
#include <string.h>

#include "lib/text.h"

/* "-": operands come in order, whatever POSIXLY_CORRECT says. ":": we print the messages. */
#define SHORT_OPTIONS "-:"
#define OPERAND 1
#define FLAG 2

/* An abbreviation would change its meaning when a flag is added, so it counts as unknown. */
static const struct option_spec *
option_of(const char *command, const char *word)
{
	if (!text_starts_with(word, "--"))
		return NULL;
	for (const struct option_spec *option = options; option->key != NULL; option++)
		if (!option->no_flag && (command == NULL || option_applies(option, command)) &&
		    option_is_named(option, word + 2, strcspn(word + 2, "=")))
			return option;
	return NULL;
}

/*
 * A flag may have _ for - and any letter case, which getopt_long() does not allow. So its table
 * names each flag as these words spell it.
 */
static struct option *
long_options_new(const char *command, char **words, size_t count)
{
	struct option *table = xcalloc(count + 1, sizeof(*table)), *next = table;

	for (; *words != NULL; words++) {
		const struct option_spec *option = option_of(command, *words);

		if (option != NULL)
			*next++ = (struct option){ xstrndup(*words + 2, strlen(option->key)),
				option->kind == OPTION_SWITCH ? optional_argument
							      : required_argument,
				NULL, FLAG };
	}
	return table;
}

/* Describes argv[at], for which getopt_long() has just returned `found`. */
static struct argument
argument_at(const char *command, char **argv, int at, int found)
{
	struct argument argument = { argv[at], found != OPERAND, option_of(command, argv[at]) };

	if (argument.option != NULL && !(optind > at + 1 && text_starts_with(optarg, "--")))
		argument.value = optarg;
	else
		optind = at + 1; /* the next word is not its value */
	return argument;
}

struct argument *
flags_split(const char *command, char **words)
{
	int argc = 1, found;

	while (words[argc - 1] != NULL)
		argc++;
	struct option *table = long_options_new(command, words, (size_t)argc);
	char **argv = xcalloc((size_t)argc + 1, sizeof(*argv));
	struct argument *arguments = xcalloc((size_t)argc, sizeof(*arguments)), *next = arguments;

	argv[0] = (char *)"signalbox";
	memcpy(argv + 1, words, (size_t)argc * sizeof(*argv));
	optind = 0; /* starts afresh */
	for (int at = 1; (found = getopt_long(argc, argv, SHORT_OPTIONS, table, NULL)) != -1;
	     at = optind)
		if (optind > at) /* or else it is inside a word such as -la */
			*next++ = argument_at(command, argv, at, found);
	while (optind < argc)
		(next++)->word = argv[optind++];

	for (const struct option *entry = table; entry->name != NULL; entry++)
		free((char *)entry->name);
	free(table);
	free(argv);
	return arguments;
}
