#include <string.h>

#include "cli/args/commands.h"
#include "cli/args/flags.h"
#include "cli/complete.h"
#include "config.h"
#include "lib/log.h"
#include "lib/text.h"

/* In the order of the help. */
/* clang-format off */
static const struct command *const commands[] = {
	&command_up,
	&command_hub,
	&command_agent,
	&command_status,
	&command_stop,
	&command_open,
	&command_run,
	&command_call,
	&command_attach,
	&command_chat,
	&command_models,
	&command_approvals,
	&command_approve,
	&command_deny,
	&command_grants,
	&command_policy,
	&command_audit,
	&command_token,
	&command_input,
	&command_setup,
	&command_mcp,
	&command_hook,
	&command_exec,
	&command_doctor,
	&command_which,
	NULL,
};
/* clang-format on */

static void
print_overview(FILE *to)
{
	fputs("usage: signalbox COMMAND [ARGUMENT…]\n\n"
	      "One local hub through which AI agents reach your workspaces, behind one policy.\n\n",
	    to);
	for (size_t i = 0; commands[i] != NULL; i++)
		fprintf(to, "  %-10s %.*s\n", commands[i]->name,
		    (int)strcspn(commands[i]->summary, "\n"), commands[i]->summary);
	fputs(
	    "\nStart with `signalbox up DIR`. Each command has --help; --version prints the version.\n",
	    to);
}

static bool
has_flag(char **arguments, const char *flag, const char *short_flag)
{
	for (; *arguments != NULL && strcmp(*arguments, "--") != 0; arguments++)
		if (strcmp(*arguments, flag) == 0 || text_equal(*arguments, short_flag))
			return true;
	return false;
}

/* Flags may stand before the command's name. The arguments that remain start one later. */
static const char *
take_name(char **arguments)
{
	struct argument *split = flags_split(NULL, arguments), *first = split;
	size_t at = 0;

	while (first->is_flag)
		first++;
	char *name = first->word;
	free(split);
	while (arguments[at] != name)
		at++;
	if (name != NULL) {
		memmove(arguments + 1, arguments, at * sizeof(*arguments));
		arguments[0] = name;
	}
	return name;
}

static const struct command *
find_command(const char *name)
{
	for (size_t i = 0; commands[i] != NULL; i++)
		if (text_equal(commands[i]->name, name))
			return commands[i];
	return NULL;
}

static int
run(char **arguments)
{
	const char *name = take_name(arguments);
	bool wants_help = text_equal(name, "help") || has_flag(arguments, "--help", "-h");
	const struct command *command =
	    find_command(text_equal(name, "help") ? arguments[1] : name);
	struct invocation invocation;

	if (has_flag(arguments, "--version", NULL)) {
		puts(PACKAGE_STRING);
		return EXIT_SUCCESS;
	}
	if (wants_help) {
		if (command != NULL)
			command_print_help(command);
		else
			print_overview(stdout);
		return EXIT_SUCCESS;
	}
	if (command == NULL) {
		if (name != NULL)
			log_line("unknown command \"%s\"", name);
		print_overview(stderr);
		return EXIT_USAGE;
	}
	int status = invocation_read(&invocation, command, arguments + 1);
	if (status == 0)
		status = command->run(&invocation);
	invocation_clear(&invocation);
	return status;
}

int
main(int argc, char **argv)
{
	log_set_name(PACKAGE_NAME);
	setvbuf(stdout, NULL, _IOLBF, 0);
	if (argc > 1 && text_equal(argv[1], "--complete"))
		return complete_print(commands, argv + 2);
	return argc > 0 ? run(argv + 1) : EXIT_USAGE;
}
