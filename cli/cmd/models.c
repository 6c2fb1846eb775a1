#include <unistd.h>

#include "cli/args/commands.h"
#include "cli/client/client.h"
#include "cli/ui/print.h"
#include "lib/http/url.h"
#include "lib/text.h"

static void
print_models(const json_t *reply)
{
	if (json_get_bool(reply, "online", false))
		print_table(json_object_get(reply, "models"),
		    (const char *[]){ "id", "loaded", "context_length", "max_context_length",
			"publisher", "format", "quantization", NULL });
	else
		print_styled(stdout, STYLE_RED, "offline: %s\n", json_get_or_empty(reply, "error"));
}

static void
print_servers(const json_t *reply)
{
	print_table(json_object_get(reply, "servers"),
	    (const char *[]){ "name", "url", "has_key", "active", NULL });
}

/* Loading takes longer than client_show() waits. */
static int
post(const struct invocation *invocation, const char *workspace, const char *route,
    json_t *body_take)
{
	struct client client;
	struct error err;

	client_open(&client, invocation);
	client.timeout_s = 0;
	json_t *reply = client_request(
	    &client, &err, "POST", body_take, "/api/workspaces/%s/%s", workspace, route);
	client_close(&client);
	return client_print(invocation, print_reply_status, reply, &err);
}

/* Never from an argument, which other users can see. The agent checks its length. */
static char *
read_key(void)
{
	char bytes[KIB(8)];

	if (isatty(STDIN_FILENO))
		return xstrdup_or_null(getpass("Key (none removes it): "));

	size_t length = text_trim_end(bytes, fread(bytes, 1, sizeof(bytes) - 1, stdin));
	bytes[length] = '\0';
	if (length == 0)
		return NULL;
	return xstrdup(bytes + utf8_bom_length(bytes));
}

static int
set_key(const struct invocation *invocation, const char *workspace, const char *server)
{
	char *key = read_key();

	if (key == NULL)
		return command_misused(invocation->command, "give the key on stdin");

	json_t *body = json_build("{s:o, s:o}", "name", json_text(server), "key", json_text(key));
	free(key);
	return post(invocation, workspace, "model-servers", body);
}

static int
act(const struct invocation *invocation, const char *workspace)
{
	size_t count = invocation->word_count;
	const char *verb = invocation->words[1], *name = count > 2 ? invocation->words[2] : NULL;
	double tokens = 0;

	if (count == 1)
		return client_show(invocation, print_models, "GET", NULL,
		    "/api/workspaces/%s/models?fresh=true", workspace);
	if (count == 2 && text_equal(verb, "servers"))
		return client_show(invocation, print_servers, "GET", NULL,
		    "/api/workspaces/%s/model-servers", workspace);
	if (text_equal(verb, "load") &&
	    (count == 3 ||
		(count == 4 && text_to_number(invocation->words[3], &tokens) && tokens >= 1 &&
		    tokens < 1e9)))
		return post(invocation, workspace, "models/load",
		    json_build("{s:o, s:o*}", "model", json_text(name), "context_length",
			count == 4 ? json_integer((json_int_t)tokens) : NULL));
	if (count == 3 && text_equal(verb, "eject"))
		return post(invocation, workspace, "models/eject",
		    json_build("{s:o}", "model", json_text(name)));
	if (count == 4 && text_equal(verb, "add"))
		return post(invocation, workspace, "model-servers",
		    json_build("{s:o, s:o, s:b}", "name", json_text(name), "url",
			json_text(invocation->words[3]), "replace", false));
	if (count == 3 && text_equal(verb, "use"))
		return post(invocation, workspace, "model-servers",
		    json_build("{s:o, s:b}", "name", json_text(name), "active", true));
	if (count == 3 && text_equal(verb, "key"))
		return set_key(invocation, workspace, name);
	if (count != 3 || !text_equal(verb, "remove"))
		return command_misused(
		    invocation->command, "\"%.100s\" does not fit any form", verb);

	char *encoded = url_encode(name);
	int status = client_show(invocation, print_reply_status, "DELETE", NULL,
	    "/api/workspaces/%s/model-servers/%s", workspace, encoded);
	free(encoded);
	return status;
}

static int
run(const struct invocation *invocation)
{
	char *workspace = url_encode(invocation->words[0]);
	int status = act(invocation, workspace);

	free(workspace);
	return status;
}

const struct command command_models = { "models",
	"WORKSPACE [load ID [TOKENS] | eject ID]\n"
	"WORKSPACE servers | add NAME URL | key NAME | use NAME | remove NAME",
	"List and load the chat's models, and manage their servers.\n`key` reads the key from stdin.",
	1, 4, run };
