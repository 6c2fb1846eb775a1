#include "cli/args/commands.h"
#include "cli/client/client.h"
#include "cli/ui/print.h"
#include "lib/http/url.h"
#include "lib/text.h"

static void
print_grants(const json_t *reply)
{
	json_t *grants = json_object_get(reply, "grants"), *grant;
	size_t index;

	json_array_foreach(grants, index, grant)
		if (json_get_bool(grant, "contained", false))
			json_object_set_new(grant, "covers",
			    json_sprintf(
				"%s  only while contained", json_get_or_empty(grant, "covers")));
	if (json_array_size(grants) == 0)
		puts("No grants. `signalbox approve ID --always` makes one.");
	else
		print_table(grants,
		    (const char *[]){
			"id", "created_at", "caller", "root", "kind", "covers", NULL });
}

static int
run(const struct invocation *invocation)
{
	if (invocation->word_count == 0 ||
	    (invocation->word_count == 1 && text_equal(invocation->words[0], "list")))
		return client_show(invocation, print_grants, "GET", NULL, "/api/grants");
	if (invocation->word_count != 2 || !text_equal(invocation->words[0], "revoke"))
		return command_misused(invocation->command, "expected `revoke ID`, or nothing");

	char *id = url_encode(invocation->words[1]);
	int status =
	    client_show(invocation, print_reply_status, "DELETE", NULL, "/api/grants/%s", id);
	free(id);
	return status;
}

const struct command command_grants = { "grants", "[revoke ID]",
	"List or revoke what \"always\" has remembered.", 0, 2, run };
