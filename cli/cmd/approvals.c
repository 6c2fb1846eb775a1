#include "cli/args/commands.h"
#include "cli/client/client.h"
#include "cli/ui/print.h"
#include "cli/ui/print_call.h"
#include "lib/http/url.h"

static void
print_approvals(const json_t *reply)
{
	const json_t *cards = json_object_get(reply, "approvals");
	bool offers_always = false;

	for (size_t i = 0; i < json_array_size(cards); i++) {
		offers_always |=
		    json_array_size(json_object_get(json_array_get(cards, i), "always")) > 0;
		print_call_card(stdout, json_array_get(cards, i));
		putchar('\n');
	}
	if (json_array_size(cards) == 0)
		puts("No approval is pending.");
	else
		printf("Answer with `signalbox approve ID%s` or `signalbox deny ID`.\n",
		    offers_always ? " [--always]" : "");
}

static int
list(const struct invocation *invocation)
{
	return client_show(invocation, print_approvals, "GET", NULL, "/api/approvals");
}

static int
answer(const struct invocation *invocation, const char *decision, const char *prefix)
{
	char *id = url_encode(invocation->words[0]);
	int status = client_show(invocation, print_reply_status, "POST",
	    json_build("{s:s, s:s*}", "decision", decision, "prefix", prefix), "/api/approvals/%s",
	    id);

	free(id);
	return status;
}

static int
approve(const struct invocation *invocation)
{
	const char *prefix = json_get_text(invocation->settings, "prefix");
	bool always = prefix != NULL || json_get_bool(invocation->settings, "always", false);

	return answer(invocation, always ? "always" : "once", prefix);
}

static int
deny(const struct invocation *invocation)
{
	return answer(invocation, "deny", NULL);
}

const struct command command_approvals = { "approvals", "",
	"Show the calls that wait for your answer.", 0, 0, list };
const struct command command_approve = { "approve", "ID [--always | --prefix WORDS]",
	"Let a held call run.", 1, 1, approve };
const struct command command_deny = { "deny", "ID", "Refuse a held call.", 1, 1, deny };
