#include <string.h>
#include <unistd.h>

#include "cli/args/commands.h"
#include "cli/client/call.h"
#include "cli/ui/print.h"
#include "lib/text.h"
#include "protocol/tools/arguments.h"

/* A text parameter's value stays text, so that `name=7` and `command=true` mean what they say. */
static json_t *
read_value(const struct tool *tool, const char *key, const char *text)
{
	const struct param *param = tool != NULL ? arguments_find(tool, key) : NULL;
	struct error ignored;
	json_t *value = param == NULL || !arguments_takes_text(param)
	    ? json_parse(text, strlen(text), &ignored)
	    : NULL;

	return value != NULL ? value : json_text(text);
}

static json_t *
read_arguments(const struct invocation *invocation, struct error *err)
{
	const struct tool *tool = catalog_find(invocation->words[1]);
	char **words = invocation->words + 2;

	if (words[0] != NULL && words[1] == NULL && words[0][strspn(words[0], " \t\n")] == '{')
		return json_parse(words[0], strlen(words[0]), err);

	json_t *arguments = json_object();
	for (; *words != NULL; words++) {
		const char *equals = strchr(*words, '=');
		if (equals == NULL || !utf8_valid(*words, strlen(*words))) {
			error_set(err, ERR_BAD_REQUEST,
			    "\"%.100s\" is neither KEY=VALUE nor a JSON object", *words);
			json_decref(arguments);
			return NULL;
		}
		char *key = xstrndup(*words, (size_t)(equals - *words));
		json_object_set_new(arguments, key, read_value(tool, key, equals + 1));
		free(key);
	}
	return arguments;
}

static int
run(const struct invocation *invocation)
{
	struct client client;
	struct error err;
	json_t *arguments = read_arguments(invocation, &err);

	if (arguments == NULL)
		return command_misused(invocation->command, "%s", err.message);
	client_open(&client, invocation);
	json_t *result =
	    client_call(&client, invocation->words[0], invocation->words[1], arguments, &err);
	client_close(&client);
	if (result == NULL)
		return command_fail(&err);

	const char *text = json_string_value(result);
	if (text != NULL && !invocation->json &&
	    (text_is_printable(text) || !isatty(STDOUT_FILENO)))
		puts(text);
	else
		print_json(result);
	json_decref(result);
	return EXIT_SUCCESS;
}

const struct command command_call = { "call", "WORKSPACE TOOL [JSON | KEY=VALUE…]",
	"Call a tool, and print its result.", 2, ANY_NUMBER, run };
