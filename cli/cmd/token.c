#include "cli/args/commands.h"
#include "cli/client/client.h"
#include "cli/ui/print.h"
#include "lib/http/url.h"
#include "lib/log.h"
#include "lib/text.h"

static void
print_token(const json_t *reply)
{
	puts(json_get_or_empty(reply, "token"));
	if (json_get_text(reply, "note") != NULL)
		log_line("%s", json_get_text(reply, "note"));
}

static void
print_tokens(const json_t *reply)
{
	const json_t *tokens = json_object_get(reply, "tokens");

	if (json_array_size(tokens) == 0)
		puts("No tokens. `signalbox token add NAME` makes one.");
	else
		print_table(tokens,
		    (const char *[]){
			"name", "workspace", "backend", "agent", "created_at", NULL });
}

static int
run(const struct invocation *invocation)
{
	const json_t *flags = invocation->flags;
	const char *action = invocation->words[0], *name = invocation->words[1];

	if (text_equal(action, "list") && name == NULL)
		return client_show(invocation, print_tokens, "GET", NULL, "/api/tokens");
	if (text_equal(action, "add") && name != NULL)
		return client_show(invocation, print_token, "POST",
		    json_build("{s:o, s:s*, s:s*, s:b}", "name", json_text(name), "workspace",
			json_get_text(flags, "workspace"), "backend",
			json_get_text(flags, "backend"), "agent",
			json_get_bool(flags, "agent", false)),
		    "/api/tokens");
	if (!text_equal(action, "revoke") || name == NULL)
		return command_misused(
		    invocation->command, "expected `add NAME`, `list` or `revoke NAME`");

	char *encoded = url_encode(name);
	int status =
	    client_show(invocation, print_reply_status, "DELETE", NULL, "/api/tokens/%s", encoded);
	free(encoded);
	return status;
}

const struct command command_token = { "token",
	"add NAME [--workspace GLOB] [--backend NAME] [--agent]\nlist\nrevoke NAME",
	"Make, list or revoke callers' tokens.", 1, 2, run };
