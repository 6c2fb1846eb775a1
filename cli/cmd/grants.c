#include "cli/args/commands.h"
#include "cli/client/client.h"
#include "cli/ui/print.h"
#include "lib/http/url.h"
#include "lib/text.h"

/* Adds the members that only the table has. */
static void
describe(json_t *grant)
{
	const char *expiry = json_get_text(grant, "expires_at");
	char *expires = expiry != NULL ? print_time_of(expiry, true) : xstrdup("never");

	json_t *where = json_get_bool(grant, "everywhere", false)
	    ? json_string("everywhere")
	    : json_sprintf("%s%s", json_get_or_empty(grant, "root"),
		  json_get_bool(grant, "worktrees", false) ? " and its worktrees" : "");

	json_object_update_new(grant,
	    json_build("{s:s, s:o, s:s}", "serves",
		json_get_bool(grant, "shared", false) ? "your clients"
						      : json_get_or_empty(grant, "caller"),
		"where", where, "expires", expires));
	if (json_get_bool(grant, "contained", false))
		json_object_set_new(grant, "covers",
		    json_sprintf("%s  only while contained", json_get_or_empty(grant, "covers")));
	free(expires);
}

static void
print_grants(const json_t *reply)
{
	json_t *grants = json_object_get(reply, "grants"), *grant;
	size_t index;

	json_array_foreach(grants, index, grant)
		describe(grant);
	if (json_array_size(grants) == 0)
		puts("No grants. Answering a question with \"always\" makes one.");
	else
		print_table(grants,
		    (const char *[]){ "id", "serves", "where", "expires", "kind", "covers", NULL });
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
