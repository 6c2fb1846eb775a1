#include "cli/args/commands.h"
#include "cli/client/approval_answer.h"
#include "cli/client/client.h"
#include "cli/ui/print.h"
#include "cli/ui/print_call.h"
#include "lib/http/url.h"

static void
print_approvals(const json_t *reply)
{
	const json_t *cards = json_object_get(reply, "approvals");

	for (size_t i = 0; i < json_array_size(cards); i++) {
		print_call_card(stdout, json_array_get(cards, i));
		putchar('\n');
	}
	if (json_array_size(cards) == 0)
		puts("No approval is pending.");
	else
		approval_answer_print_commands(stdout, cards);
}

static int
list(const struct invocation *invocation)
{
	return client_show(invocation, print_approvals, "GET", NULL, "/api/approvals");
}

static int
answer(const struct invocation *invocation, json_t *body_take)
{
	char *id = url_encode(invocation->words[0]);
	int status =
	    client_show(invocation, print_reply_status, "POST", body_take, "/api/approvals/%s", id);

	free(id);
	return status;
}

static json_t *
switch_if_on(const struct invocation *invocation, const char *key)
{
	return json_get_bool(invocation->settings, key, false) ? json_true() : NULL;
}

static int
approve(const struct invocation *invocation)
{
	const char *prefix = json_get_text(invocation->settings, "prefix");
	json_t *proposed = switch_if_on(invocation, "proposed");

	if (prefix != NULL && proposed != NULL)
		return command_misused(
		    invocation->command, "give --proposed or --prefix, not both");
	json_t *body = json_build("{s:s*, s:o*, s:o*, s:O*}", "prefix", prefix, "proposed",
	    proposed, "everywhere", switch_if_on(invocation, "everywhere"), "for",
	    json_object_get(invocation->settings, "for"));
	bool always = json_object_size(body) > 0 || switch_if_on(invocation, "always") != NULL;

	json_object_set_new(body, "decision", json_string(always ? "always" : "once"));
	return answer(invocation, body);
}

static int
deny(const struct invocation *invocation)
{
	return answer(invocation,
	    json_build("{s:s, s:s*}", "decision", "deny", "reason",
		json_get_text(invocation->settings, "reason")));
}

const struct command command_approvals = { "approvals", "",
	"Show the calls that wait for your answer.", 0, 0, list };
const struct command command_approve = { "approve",
	"ID [--proposed | --always | --prefix WORDS] [--everywhere] [--for DURATION]",
	"Let a held call run.\n"
	"With a flag it is also remembered; --everywhere and --for alone imply --always.",
	1, 1, approve };
const struct command command_deny = { "deny", "ID [--reason TEXT]", "Refuse a held call.", 1, 1,
	deny };
