#include "cli/args/command.h"

#include <string.h>
#include <unistd.h>

#include "cli/args/config_file.h"
#include "cli/args/flags.h"
#include "lib/http/url.h"
#include "lib/log.h"
#include "lib/os/misnamed.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/state_dir.h"
#include "protocol/tools/tool.h"

int
command_fail(const struct error *err)
{
	log_line("%s", err->message);
	return EXIT_FAILURE;
}

static void
print_usage(const struct command *command, FILE *to)
{
	const char *form = command->usage;

	for (const char *lead = "usage:";; lead = "      ") {
		int length = (int)strcspn(form, "\n");
		fprintf(to, "%s signalbox %s%s%.*s\n", lead, command->name, length > 0 ? " " : "",
		    length, form);
		if (form[length] == '\0')
			break;
		form += length + 1;
	}
}

int
command_misused(const struct command *command, const char *format, ...)
{
	struct error err;
	va_list args;

	va_start(args, format);
	error_vset(&err, ERR_BAD_REQUEST, format, args);
	va_end(args);
	command_fail(&err);
	print_usage(command, stderr);
	fprintf(stderr, "See `signalbox %s --help`.\n", command->name);
	return EXIT_USAGE;
}

void
command_print_help(const struct command *command)
{
	print_usage(command, stdout);
	printf("\n%s\n\n", command->summary);
	for (const struct option_spec *option = options; option->key != NULL; option++) {
		if (option->help == NULL || option->no_flag ||
		    !option_applies(option, command->name))
			continue;
		char *flag = option_flag(option);
		int width = printf("  %s %s", flag, option->value != NULL ? option->value : "");
		/* scripts/man-page.sh tells the columns apart by two blanks. */
		printf("%*s%s", width < 24 ? 26 - width : 2, "", option->help);
		if (option->default_value != NULL)
			printf(" (default: %s)", option->default_value);
		if (option->variable != NULL)
			printf(" [%s]", option->variable);
		putchar('\n');
		free(flag);
	}
}

static int
store_flag(
    struct invocation *invocation, const struct argument *flag, const char *cwd, struct error *err)
{
	const struct command *command = invocation->command;
	int length = (int)strcspn(flag->word, "=");

	if (flag->option == NULL)
		return error_set(err, ERR_BAD_REQUEST, "unknown flag %.*s%s", length, flag->word,
		    strstr(command->usage, " -- ") != NULL ? "; put -- before the command" : "");
	if (flag->value == NULL && flag->option->kind != OPTION_SWITCH)
		return error_set(
		    err, ERR_BAD_REQUEST, "%s needs a value: %s", flag->word, flag->option->value);
	if (option_store(flag->option, flag->value != NULL ? flag->value : "true", cwd,
		invocation->flags, err) == -1)
		return error_set(err, ERR_BAD_REQUEST, "%.*s %s", length, flag->word, err->message);
	return 0;
}

static int
read_arguments(struct invocation *invocation, char **words, const char *cwd, struct error *err)
{
	const struct command *command = invocation->command;
	struct argument *arguments = flags_split(command->name, words);
	size_t count = 0;
	int status = 0;

	while (words[count] != NULL)
		count++;
	invocation->words = xcalloc(count + 1, sizeof(char *));
	for (const struct argument *next = arguments; next->word != NULL; next++)
		if (!next->is_flag)
			invocation->words[invocation->word_count++] = next->word;
		else if (status == 0)
			status = store_flag(invocation, next, cwd, err);
	free(arguments);
	if (status == 0 && invocation->word_count < command->min_words)
		return error_set(err, ERR_BAD_REQUEST, "an argument is missing");
	if (status == 0 && invocation->word_count > command->max_words)
		return error_set(err, ERR_BAD_REQUEST, "unexpected argument \"%s\"",
		    invocation->words[command->max_words]);
	return status;
}

static const char *
setting_variable(const struct invocation *invocation, const char *name)
{
	return name != NULL && !invocation->command->takes_only_flags ? getenv(name) : NULL;
}

/* A relative XDG path is ignored, as its specification says. */
static char *
user_folder(const struct invocation *invocation, const char *variable, const char *below_home)
{
	const char *base = setting_variable(invocation, variable);

	if (text_starts_with(base, "/"))
		return xasprintf("%s/signalbox", base);
	return xasprintf("%s/%s/signalbox", path_home(), below_home);
}

static int
merge_settings(
    struct invocation *invocation, const json_t *config, const char *cwd, struct error *err)
{
	for (const struct option_spec *option = options; option->key != NULL; option++) {
		json_t *value = json_object_get(invocation->flags, option->key);
		const char *variable = setting_variable(invocation, option->variable);

		if (!option_applies(option, invocation->command->name))
			continue;
		if (value == NULL && variable != NULL && *variable != '\0') {
			if (option_store(option, variable, cwd, invocation->settings, err) == -1)
				return error_set(
				    err, err->code, "%s %s", option->variable, err->message);
			continue;
		}
		if (value == NULL && option->in_config)
			value = json_object_get(config, option->key);
		if (value != NULL)
			json_object_set(invocation->settings, option->key, value);
		else if (option->default_value != NULL)
			option_store(option, option->default_value, cwd, invocation->settings, err);
	}
	return 0;
}

static int
read_token(struct invocation *invocation, struct error *err)
{
	const char *file = json_get_text(invocation->settings, "token_file");
	const char *variable = getenv("SIGNALBOX_TOKEN");

	if (variable != NULL && *variable != '\0' &&
	    json_object_get(invocation->flags, "token_file") == NULL)
		invocation->token = xstrdup(variable);
	else if (file != NULL && (invocation->token = state_read_token(file, err)) == NULL)
		return -1;
	unsetenv("SIGNALBOX_TOKEN");
	return 0;
}

static int
resolve(struct invocation *invocation, const char *cwd, struct error *err)
{
	const char *named = json_get_text(invocation->flags, "config");
	const char *folder = json_get_text(invocation->flags, "config_dir");

	invocation->config_dir = folder != NULL
	    ? xstrdup(folder)
	    : user_folder(invocation, "XDG_CONFIG_HOME", ".config");
	invocation->config_file =
	    named != NULL ? xstrdup(named) : xasprintf("%s/signalbox.yaml", invocation->config_dir);
	invocation->user_policy_file = path_join(invocation->config_dir, "policy.yaml");
	/* Only where it would give rights, so that what runs can still be looked at and stopped. */
	if (named == NULL &&
	    tool_names_include(NAMES("hub", "agent", "up", "doctor"), invocation->command->name) &&
	    misnamed_check(invocation->config_file, NULL, err) == -1)
		return -1;
	bool reads_file = !invocation->command->takes_only_flags;
	json_t *config = reads_file ? config_file_read(invocation->config_file, err) : NULL;
	bool is_broken =
	    reads_file && config == NULL && (named != NULL || err->code != ERR_NOT_FOUND);
	struct error later;
	int status = merge_settings(invocation, config, cwd, is_broken ? &later : err);
	json_int_t port = json_get_integer(config, "port", DEFAULT_PORT);
	json_decref(config);

	const char *hub = json_get_text(invocation->settings, "hub"),
		   *state = json_get_text(invocation->settings, "state_dir");
	invocation->hub_url = hub != NULL ? xstrdup(hub) : xasprintf(LOCAL_HUB_URL, (int)port);
	invocation->state_dir = state != NULL
	    ? xstrdup(state)
	    : user_folder(invocation, "XDG_STATE_HOME", STATE_BELOW_HOME);
	invocation->json = json_get_bool(invocation->settings, "json", false);
	return is_broken || status == -1 ? -1 : read_token(invocation, err);
}

int
invocation_read(struct invocation *invocation, const struct command *command, char **arguments)
{
	char *own_cwd = getcwd(NULL, 0);
	const char *cwd = own_cwd != NULL ? own_cwd : "/nonexistent";
	struct error err, later;

	*invocation = (struct invocation){
		.command = command, .flags = json_object(), .settings = json_object()
	};
	bool is_misused = read_arguments(invocation, arguments, cwd, &err) == -1;
	bool is_resolved = resolve(invocation, cwd, is_misused ? &later : &err) == 0;

	free(own_cwd);
	if (!is_misused && is_resolved)
		return 0;
	if (command->reports_problem) {
		invocation->problem = xstrdup(err.message);
		return 0;
	}
	return is_misused ? command_misused(command, "%s", err.message) : command_fail(&err);
}

void
invocation_clear(struct invocation *invocation)
{
	json_decref(invocation->flags);
	json_decref(invocation->settings);
	free(invocation->words);
	free(invocation->hub_url);
	free(invocation->state_dir);
	free(invocation->config_dir);
	free(invocation->config_file);
	free(invocation->user_policy_file);
	free(invocation->token);
	free(invocation->problem);
}

/* --port, or the port of a local --hub or SIGNALBOX_HUB, or `port` in the file, or the default. */
int
invocation_hub_port(const struct invocation *invocation)
{
	struct error ignored;
	struct url url;
	bool is_local =
	    url_parse(invocation->hub_url, &url, &ignored) == 0 && url_is_loopback(&url);
	json_int_t otherwise =
	    is_local ? url.port : json_get_integer(invocation->settings, "port", DEFAULT_PORT);

	return (int)json_get_integer(invocation->flags, "port", otherwise);
}

json_t *
invocation_start_record(const struct invocation *invocation)
{
	json_t *flags = json_copy(invocation->flags);

	/* A client may lack the variable that led here. */
	if (text_starts_with(getenv("XDG_CONFIG_HOME"), "/") &&
	    path_is_folder(invocation->config_dir))
		json_object_set_new(flags, "config_dir", json_text(invocation->config_dir));
	return json_build("{s:o, s:O}", "flags", flags, "settings", invocation->settings);
}

const char **
invocation_list(const struct invocation *invocation, const char *key)
{
	const json_t *values = json_object_get(invocation->settings, key);
	const char **list = xcalloc(json_array_size(values) + 1, sizeof(*list));

	for (size_t i = 0; i < json_array_size(values); i++)
		list[i] = json_string_value(json_array_get(values, i));
	return list;
}

char *
invocation_shell_line(const struct invocation *invocation, size_t first)
{
	struct buf line = { 0 };

	if (invocation->word_count == first + 1)
		return xstrdup(invocation->words[first]);
	for (size_t i = first; i < invocation->word_count; i++) {
		if (i > first)
			buf_putc(&line, ' ');
		text_shell_quote(&line, invocation->words[i]);
	}
	return buf_take(&line);
}
