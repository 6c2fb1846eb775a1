#include "hub/hooks/ticket.h"

#include "hub/gate/client_call.h"
#include "lib/loop.h"
#include "lib/text.h"

/* Each keeps one of the hub's calls under way. */
#define MAX_TICKETS 128

static bool
has_ticket(const struct use *use)
{
	return use->state == USE_TICKETED && use->ending == NULL;
}

static void
make_room(struct hooks *hooks)
{
	struct use *use, *oldest = NULL;
	size_t count = 0;

	TAILQ_FOREACH(use, &hooks->uses, link)
		if (has_ticket(use) && count++ == 0)
			oldest = use;
	if (count >= MAX_TICKETS)
		use_end(oldest,
		    "the client never gave the command to `signalbox exec`, and newer commands took its place");
}

void
ticket_issue(struct use *use)
{
	struct hooks *hooks = use->hub->hooks;
	char *random = secret_new("", 32);

	make_room(hooks);
	/* However long its question was open, its ticket is the newest. */
	TAILQ_REMOVE(&hooks->uses, use, link);
	TAILQ_INSERT_TAIL(&hooks->uses, use, link);
	snprintf(use->ticket, sizeof(use->ticket), "%.*s", HOOKS_TICKET_LENGTH,
	    secret_digest(random).text);
	free(random);
	use->state = USE_TICKETED;
	use->was_presented = false;
	timer_start(use->expiry, HOOKS_TICKET_S);
}

static struct use *
find_ticket(const struct hooks *hooks, const struct caller *who, const char *ticket)
{
	struct use *use;

	TAILQ_FOREACH(use, &hooks->uses, link)
		if (has_ticket(use) && secret_equal(use->ticket, ticket) &&
		    text_equal(caller_id(&use->who).text, caller_id(who).text))
			break;
	return use;
}

int
ticket_redeem(const struct exchange *exchange, struct error *err)
{
	const char *command = json_get_text(exchange->body, "command"), *ticket, *channel;
	struct caller who;

	if (request_read_caller(exchange, &who, err) == -1 ||
	    (ticket = request_read_hex(exchange->body, "ticket", err)) == NULL ||
	    (channel = request_read_hex(exchange->body, "channel", err)) == NULL)
		return -1;
	if (command == NULL)
		return error_set(err, ERR_BAD_REQUEST, "\"command\" must be a string");
	struct use *use = find_ticket(exchange->hub->hooks, &who, ticket);

	if (use == NULL)
		return error_set(err, ERR_DENIED,
		    "this ticket is not valid: it was used or has expired, or the hub or the workspace was restarted. The command did not run; send it again by itself, without `signalbox exec`");
	use->was_presented = true;
	if (!text_equal(use->command.text, secret_digest(command).text))
		return error_set(err, ERR_DENIED,
		    "this ticket is for another command. The command did not run; send it again by itself, without `signalbox exec`");
	use->state = USE_REDEEMED;
	timer_stop(use->expiry);
	use_add_waiter(use, exchange->http);
	call_set_channel(use->calls[0].call, channel);
	call_resume(use->calls[0].call);
	return 0;
}

static struct use *
find_command(const struct hooks *hooks, long long command)
{
	struct use *use;

	TAILQ_FOREACH(use, &hooks->uses, link)
		if (use->ending == NULL && call_id(use->calls[0].call) == command)
			break;
	return use;
}

bool
ticket_runs_contained(const struct hub *hub, long long command)
{
	const struct use *use = find_command(hub->hooks, command);

	return use != NULL && call_runs_contained(use->calls[0].call);
}

bool
ticket_note_run(struct hub *hub, long long command, json_t *exit_code)
{
	struct use *use = find_command(hub->hooks, command);

	if (use == NULL || !has_ticket(use))
		return false;
	bool is_unwrapped = !use->was_presented;

	if (is_unwrapped) {
		call_end_unwrapped(use->calls[0].call, exit_code);
		use->calls[0].call = NULL;
	}
	use_end(
	    use, "the client gave `signalbox exec` another command than the one that was judged");
	return is_unwrapped;
}
