#include "cli/complete.h"

#include <ctype.h>
#include <string.h>

#include "cli/args/commands.h"
#include "cli/args/options.h"
#include "cli/client/client.h"
#include "cli/setup/clients.h"
#include "cli/ui/print.h"
#include "lib/text.h"
#include "protocol/tools/catalog.h"

#define HUB_TIMEOUT_S 1
#define MAX_WORDS 32
#define NOWHERE SIZE_MAX

struct completion {
	const struct command *const *commands;
	const struct command *command;
	bool is_for_help;
	const char *operands[MAX_WORDS];
	size_t operand_count;
	char *hub_flags[MAX_WORDS + 1]; /* those that say which hub is meant, with their values */
	size_t hub_flag_count;
	const struct option_spec *awaited; /* the flag whose value is being typed */
	const char *typed;                 /* the whole word so far */
	int lead;                          /* the length of its "--flag=", if it has one */
	const char *kind;
	struct buf candidates;
};

static void
offer(struct completion *completion, const char *word, size_t length, const char *help)
{
	char *whole = xasprintf("%.*s%.*s", completion->lead, completion->typed, (int)length, word);

	if (text_starts_with(whole, completion->typed) && text_is_printable(whole))
		buf_printf(
		    &completion->candidates, "%s\t%.*s\n", whole, (int)strcspn(help, "\n"), help);
	free(whole);
}

static void
offer_word(struct completion *completion, const char *word, const char *help)
{
	offer(completion, word, strlen(word), help);
}

static void
offer_choices(struct completion *completion, const char *list)
{
	for (size_t length; *list != '\0'; list += length + (list[length] != '\0')) {
		length = strcspn(list, "|");
		offer(completion, list, length, "");
	}
}

static bool
takes_flag(const struct command *command, const struct option_spec *option)
{
	return !option->no_flag &&
	    (command != NULL ? option_applies(option, command->name) : option->commands == NULL);
}

static void
offer_flags(struct completion *completion)
{
	for (const struct option_spec *option = options; option->key != NULL; option++) {
		if (option->help == NULL || !takes_flag(completion->command, option))
			continue;
		char *flag = option_flag(option);
		offer_word(completion, flag, option->help);
		free(flag);
	}
	offer_word(completion, "--help", "show the help");
}

static void
offer_from_hub(struct completion *completion, const char *route, const char *list, const char *key)
{
	struct client_probe probe = { .target = xstrdup(route) };
	struct invocation invocation;
	struct client client;
	json_t *item;
	size_t index;

	if (invocation_read(&invocation, &command_status, completion->hub_flags) == 0) {
		client_open(&client, &invocation);
		client_probe_run(&client, &probe, 1, HUB_TIMEOUT_S);
		client_close(&client);
	}
	json_array_foreach(json_object_get(probe.reply, list), index, item)
		offer_word(completion, print_text_of(item, key), "");
	invocation_clear(&invocation);
	client_probe_clear(&probe);
}

/* `name` is a word of a usage line, or a flag's value: a literal, or a placeholder in capitals. */
static void
offer_named(struct completion *completion, const char *name)
{
	const struct tool *tool;

	if (islower((unsigned char)name[0]))
		offer_choices(completion, name);
	else if (text_equal(name, "DIR"))
		completion->kind = "folders";
	else if (text_equal(name, "FILE"))
		completion->kind = "files";
	else if (text_equal(name, "WORKSPACE"))
		offer_from_hub(completion, "/api/workspaces", "workspaces", "name");
	else if (text_equal(name, "CLIENT"))
		for (const struct setup_client *client = setup_clients; client->name != NULL;
		     client++)
			offer_word(completion, client->name, client->title);
	else if (text_equal(name, "TOOL"))
		for (size_t i = 0; (tool = catalog_at(i)) != NULL; i++)
			if (!(tool->traits & TOOL_INTERNAL))
				offer_word(completion, tool->name, tool->summary);
}

/*
 * Follows the operands along one form of the usage, up to its first flag. In "A b C | d", what
 * comes after the bar stands in place of the first literal, b.
 */
static void
offer_from_form(struct completion *completion, char *form)
{
	char *rest = NULL, *word = strtok_r(form, " []", &rest);
	size_t at = 0, fork = NOWHERE;

	for (; word != NULL && word[0] != '-'; word = strtok_r(NULL, " []", &rest)) {
		bool is_literal = islower((unsigned char)word[0]);
		char *repeats = strstr(word, "…");

		if (repeats != NULL)
			*repeats = '\0';
		if (is_literal && fork == NOWHERE)
			fork = at;
		if (text_equal(word, "|")) {
			at = fork;
		} else if (at != NOWHERE && (repeats != NULL || at == completion->operand_count)) {
			offer_named(completion, word);
			at = NOWHERE;
		} else if (at != NOWHERE) {
			at = !is_literal || text_equal(word, completion->operands[at]) ? at + 1
										       : NOWHERE;
		}
	}
}

static void
offer_operands(struct completion *completion)
{
	char *forms = xstrdup(completion->command->usage), *rest = NULL;

	for (char *form = strtok_r(forms, "\n", &rest); form != NULL;
	     form = strtok_r(NULL, "\n", &rest))
		offer_from_form(completion, form);
	free(forms);
}

static const struct option_spec *
find_flag(const struct command *command, const char *word)
{
	if (!text_starts_with(word, "--"))
		return NULL;
	for (const struct option_spec *option = options; option->key != NULL; option++)
		if (takes_flag(command, option) &&
		    option_is_named(option, word + 2, strcspn(word + 2, "=")))
			return option;
	return NULL;
}

static void
read_name(struct completion *completion, const char *word)
{
	completion->is_for_help = completion->is_for_help || text_equal(word, "help");
	for (size_t i = 0; completion->commands[i] != NULL; i++)
		if (text_equal(completion->commands[i]->name, word))
			completion->command = completion->commands[i];
}

static void
read_word(struct completion *completion, char *word)
{
	const struct option_spec *option = completion->awaited != NULL
	    ? completion->awaited
	    : find_flag(completion->command, word);

	if (option != NULL && option->commands == NULL && completion->hub_flag_count < MAX_WORDS)
		completion->hub_flags[completion->hub_flag_count++] = word;
	if (completion->awaited != NULL)
		completion->awaited = NULL;
	else if (option != NULL && option->kind != OPTION_SWITCH && strchr(word, '=') == NULL)
		completion->awaited = option;
	else if (word[0] != '-' && completion->command == NULL)
		read_name(completion, word);
	else if (word[0] != '-' && completion->operand_count < MAX_WORDS)
		completion->operands[completion->operand_count++] = word;
}

static void
offer_all(struct completion *completion)
{
	const char *equals = strchr(completion->typed, '=');

	if (completion->awaited == NULL && equals != NULL &&
	    (completion->awaited = find_flag(completion->command, completion->typed)) != NULL)
		completion->lead = (int)(equals + 1 - completion->typed);
	if (completion->awaited != NULL)
		offer_named(completion,
		    completion->awaited->value != NULL ? completion->awaited->value : "true|false");
	else if (completion->typed[0] == '-')
		offer_flags(completion);
	else if (completion->command == NULL)
		for (size_t i = 0; completion->commands[i] != NULL; i++)
			offer_word(completion, completion->commands[i]->name,
			    completion->commands[i]->summary);
	else if (!completion->is_for_help)
		offer_operands(completion);
}

int
complete_print(const struct command *const *commands, char **words)
{
	struct completion completion = { commands, .kind = "words" };

	for (; words[0] != NULL && words[1] != NULL; words++) {
		/* What follows is another program's command line. */
		if (text_equal(*words, "--")) {
			puts("files");
			return EXIT_SUCCESS;
		}
		read_word(&completion, *words);
	}
	completion.typed = *words != NULL ? *words : "";
	offer_all(&completion);
	printf("%s\n%s", completion.kind, buf_text(&completion.candidates));
	buf_free(&completion.candidates);
	return EXIT_SUCCESS;
}
