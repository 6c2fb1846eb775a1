#include "cli/complete.h"

#include <ctype.h>
#include <string.h>

#include "cli/args/commands.h"
#include "cli/args/flags.h"
#include "cli/client/client.h"
#include "cli/setup/clients.h"
#include "cli/setup/hooks/clients.h"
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
	const char *typed; /* the whole word so far */
	int lead;          /* the length of its "--flag=", if it has one */
	const char *kind;
	struct buf candidates;
};

static void
offer(struct completion *completion, const char *word, size_t length, const char *help)
{
	char *whole = xasprintf("%.*s%.*s", completion->lead, completion->typed, (int)length, word);
	char *line = xasprintf("\n%s\t", whole);
	const char *so_far = buf_text(&completion->candidates);

	/* Several forms of a usage may start alike. */
	if (text_starts_with(whole, completion->typed) && text_is_printable(whole) &&
	    !text_starts_with(so_far, line + 1) && strstr(so_far, line) == NULL)
		buf_printf(
		    &completion->candidates, "%s\t%.*s\n", whole, (int)strcspn(help, "\n"), help);
	free(line);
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

static void
offer_flags(struct completion *completion)
{
	for (const struct option_spec *option = options; option->key != NULL; option++) {
		if (option->help == NULL ||
		    !option_applies(
			option, completion->command != NULL ? completion->command->name : ""))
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
		offer_word(completion, json_get_or_empty(item, key), "");
	invocation_clear(&invocation);
	client_probe_clear(&probe);
}

static void
offer_clients(struct completion *completion)
{
	for (const struct setup_client *client = setup_clients; client->name != NULL; client++)
		if (completion->command == &command_setup ||
		    hooks_client_find(client->name) != NULL)
			offer_word(completion, client->name, client->title);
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
		offer_clients(completion);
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

/* Sets `command`, and returns the word that names it; or NULL. */
static const char *
find_command(struct completion *completion, char **words)
{
	struct argument *arguments = flags_split(NULL, words);
	const char *name = NULL;

	for (const struct argument *next = arguments;
	     name == NULL && next->word != NULL && next->word != completion->typed; next++) {
		completion->is_for_help |= text_equal(next->word, "help");
		for (size_t i = 0; completion->commands[i] != NULL; i++)
			if (text_equal(completion->commands[i]->name, next->word)) {
				completion->command = completion->commands[i];
				name = next->word;
			}
	}
	free(arguments);
	return name;
}

static void
note_argument(struct completion *completion, const struct argument *argument)
{
	if (!argument->is_flag && completion->operand_count < MAX_WORDS)
		completion->operands[completion->operand_count++] = argument->word;
	if (argument->value == NULL || argument->option->commands != NULL ||
	    completion->hub_flag_count + 2 > MAX_WORDS)
		return;
	completion->hub_flags[completion->hub_flag_count++] = argument->word;
	if (strchr(argument->word, '=') == NULL)
		completion->hub_flags[completion->hub_flag_count++] = argument->value;
}

static void
offer_all(struct completion *completion, char **words)
{
	const char *name = find_command(completion, words);
	struct argument *arguments = flags_split(name, words), *last = arguments;

	for (; last->word != NULL && last->word != completion->typed &&
	     last->value != completion->typed;
	     last++)
		if (last->word != name)
			note_argument(completion, last);
	if (last->value != NULL) {
		completion->lead = (int)(last->value - completion->typed);
		offer_named(
		    completion, last->option->value != NULL ? last->option->value : "true|false");
	} else if (completion->typed[0] == '-') {
		offer_flags(completion);
	} else if (completion->command == NULL) {
		for (size_t i = 0; completion->commands[i] != NULL; i++)
			offer_word(completion, completion->commands[i]->name,
			    completion->commands[i]->summary);
	} else if (!completion->is_for_help) {
		offer_operands(completion);
	}
	free(arguments);
}

int
complete_print(const struct command *const *commands, char **words)
{
	struct completion completion = { commands, .typed = "", .kind = "words" };

	for (char **next = words; *next != NULL; completion.typed = *next++) {
		/* What follows is another program's command line. */
		if (text_equal(completion.typed, "--")) {
			puts("files");
			return EXIT_SUCCESS;
		}
	}
	offer_all(&completion, words);
	printf("%s\n%s", completion.kind, buf_text(&completion.candidates));
	buf_free(&completion.candidates);
	return EXIT_SUCCESS;
}
