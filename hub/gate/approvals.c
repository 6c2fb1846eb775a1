#include "hub/gate/approvals.h"

#include <string.h>
#include <sys/queue.h>

#include "hub/events.h"
#include "hub/gate/grants.h"
#include "hub/gate/notify.h"
#include "hub/mcp/subscriptions.h"
#include "lib/clock.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "lib/timer.h"

#define MAX_PENDING 256
#define MAX_PENDING_PER_CALLER 64
#define MAX_HELD_BYTES MIB(128)
#define ID_LENGTH 6
#define REMEMBERED_ENDINGS 256

struct approval {
	TAILQ_ENTRY(approval) link;
	struct hub *hub;
	struct approval_question question;
	json_t *card;
	struct timer *expiry;
	void (*answered)(enum answer, const char *, void *);
	void *arg;
};

struct approvals {
	TAILQ_HEAD(, approval) pending;
	size_t count, held_bytes;
	/* How the last ones ended, to tell whoever answers too late. */
	struct {
		char id[ID_LENGTH + 1];
		const char *ending;
	} ended[REMEMBERED_ENDINGS];
	size_t next_ended;
	struct notifier *notifier;
};

static const struct {
	const char *name, *ending;
} answers[] = {
	[ANSWER_ONCE] = { "once", "approved" },
	[ANSWER_ALWAYS] = { "always", "approved" },
	[ANSWER_DENY] = { "deny", "denied" },
	[ANSWER_EXPIRED] = { "expired", "expired" },
};

const char *
answer_name(enum answer answer)
{
	return answers[answer].name;
}

struct approvals *
approvals_new(struct hub *hub)
{
	struct approvals *approvals = xcalloc(1, sizeof(*approvals));

	TAILQ_INIT(&approvals->pending);
	approvals->notifier = hub->options->notify ? notifier_new(hub->base) : NULL;
	return approvals;
}

void
approvals_free(struct approvals *approvals)
{
	notifier_free(approvals->notifier);
	free(approvals);
}

size_t
approvals_count(const struct hub *hub)
{
	return hub->approvals->count;
}

json_t *
approval_card(const struct approval *approval)
{
	return approval->card;
}

static void
approval_end(struct approval *approval, const char *ending)
{
	struct approvals *approvals = approval->hub->approvals;
	const char *id = json_get_text(approval->card, "id");
	size_t slot = approvals->next_ended++ % REMEMBERED_ENDINGS;

	snprintf(approvals->ended[slot].id, sizeof(approvals->ended[slot].id), "%s", id);
	approvals->ended[slot].ending = ending;
	TAILQ_REMOVE(&approvals->pending, approval, link);
	approvals->count--;
	approvals->held_bytes -= approval->question.held_bytes;
	events_publish(approval->hub, "approval", ending,
	    json_build(
		"{s:s, s:O}", "id", id, "workspace", json_object_get(approval->card, "workspace")));
	timer_free(approval->expiry);
	json_decref(approval->card);
	free(approval);
}

void
approval_withdraw(struct approval *approval)
{
	if (approval != NULL)
		approval_end(approval, "withdrawn");
}

static void
approval_settle(struct approval *approval, enum answer answer, const char *by)
{
	void (*answered)(enum answer, const char *, void *) = approval->answered;
	void *arg = approval->arg;

	approval_end(approval, answers[answer].ending);
	answered(answer, by, arg);
}

static void
on_expiry(void *approval)
{
	approval_settle(approval, ANSWER_EXPIRED, NULL);
}

/* One caller's flood leaves room for the others. */
static int
check_room(
    const struct approvals *approvals, const struct approval_question *question, struct error *err)
{
	const struct approval *approval;
	size_t callers_own = 0;

	TAILQ_FOREACH(approval, &approvals->pending, link)
		callers_own += text_equal(approval->question.caller, question->caller);
	if (callers_own < MAX_PENDING_PER_CALLER && approvals->count < MAX_PENDING &&
	    approvals->held_bytes + question->held_bytes <= MAX_HELD_BYTES)
		return 0;
	return error_set(err, ERR_BUSY,
	    "this call needs approval, but too many are already pending (the limits: %d for each caller, %d and %zu MiB in all); it did not run, so wait for the operator to answer those",
	    MAX_PENDING_PER_CALLER, MAX_PENDING, MAX_HELD_BYTES >> 20);
}

static json_t *
parts_that_ask(const struct judgement *judgement)
{
	json_t *parts = json_array();

	for (size_t i = 0; i < judgement->part_count; i++) {
		const struct judged_part *part = &judgement->parts[i];
		if (part->verdict == VERDICT_CONFIRM)
			json_array_append_new(parts,
			    json_build("{s:o, s:o, s:I, s:I, s:b, s:o}", "command",
				json_text(part->command), "reason", json_text(part->reason),
				"start", (json_int_t)part->start, "end", (json_int_t)part->end,
				"can_remember", part->identity != NULL, "words",
				json_text(part->words)));
	}
	return parts;
}

struct approval *
approval_ask(struct hub *hub, const struct approval_question *question, json_t *card_take,
    void (*answered)(enum answer answer, const char *by, void *arg), void *arg, struct error *err)
{
	struct approvals *approvals = hub->approvals;
	double timeout_s = hub->options->confirm_timeout_s;
	int64_t now_ms = clock_wall_ms();

	if (check_room(approvals, question, err) == -1) {
		json_decref(card_take);
		return NULL;
	}
	char *id = secret_new("", ID_LENGTH);
	id[0] = "abcdefghijkmnpqr"[id[0] % 16]; /* so that no client mistakes it for a number */
	struct approval *approval = xmalloc(sizeof(*approval));
	*approval = (struct approval){
		.hub = hub,
		.question = *question,
		.card = json_build("{s:s, s:s, s:o, s:o, s:s, s:s}", "id", id, "caller",
		    question->caller, "reason", json_text(question->judgement->reason), "parts",
		    parts_that_ask(question->judgement), "created_at", clock_format(now_ms).text,
		    "expires_at", clock_format(now_ms + (int64_t)(timeout_s * 1000)).text),
		.expiry = timer_new(hub->base, on_expiry, approval),
		.answered = answered,
		.arg = arg,
	};
	free(id);
	json_object_update_new(approval->card, card_take);
	TAILQ_INSERT_TAIL(&approvals->pending, approval, link);
	approvals->count++;
	approvals->held_bytes += question->held_bytes;
	timer_start(approval->expiry, timeout_s);
	events_publish(hub, "approval", "pending", json_copy(approval->card));
	notifier_announce(approvals->notifier, approval->card);
	return approval;
}

static void
list_approvals(const struct exchange *exchange)
{
	json_t *cards = json_array();
	const struct approval *approval;

	TAILQ_FOREACH(approval, &exchange->hub->approvals->pending, link)
		json_array_append(cards, approval->card);
	exchange_reply(exchange, json_build("{s:o}", "approvals", cards), NULL);
}

static struct approval *
find_pending(struct approvals *approvals, const char *id, struct error *err)
{
	struct approval *approval;

	TAILQ_FOREACH(approval, &approvals->pending, link)
		if (text_equal(json_get_text(approval->card, "id"), id))
			return approval;
	error_set(
	    err, ERR_NOT_FOUND, "no approval \"%.100s\" is pending; see `signalbox approvals`", id);
	for (size_t i = 0; i < REMEMBERED_ENDINGS; i++)
		if (text_equal(approvals->ended[i].id, id))
			error_set(err, ERR_CONFLICT, "approval %s is already settled: it %s %s", id,
			    text_equal(approvals->ended[i].ending, "expired") ? "has" : "was",
			    approvals->ended[i].ending);
	return NULL;
}

json_t *
approvals_find_card(const struct hub *hub, const char *id)
{
	struct error ignored;
	const struct approval *approval =
	    id != NULL ? find_pending(hub->approvals, id, &ignored) : NULL;

	return approval != NULL ? approval->card : NULL;
}

static int
read_answer(const json_t *body, enum answer *answer, struct error *err)
{
	const json_t *prefix = json_object_get(body, "prefix");

	for (*answer = ANSWER_ONCE;
	     !text_equal(json_get_text(body, "decision"), answers[*answer].name);)
		if (++*answer == ANSWER_EXPIRED)
			return error_set(err, ERR_BAD_REQUEST,
			    "\"decision\" must be \"once\", \"always\" or \"deny\"");
	if (prefix != NULL && !json_is_null(prefix) &&
	    (*answer != ANSWER_ALWAYS || json_get_text(body, "prefix") == NULL))
		return error_set(err, ERR_BAD_REQUEST,
		    "\"prefix\" is a string, and goes with the decision \"always\"");
	return 0;
}

static void
answer_approval(const struct exchange *exchange)
{
	struct approval *approval = NULL;
	enum answer answer;
	struct error err;
	int forgotten = 0;

	if (read_answer(exchange->body, &answer, &err) == 0)
		approval = find_pending(exchange->hub->approvals, exchange->params[0], &err);
	if (approval != NULL && answer == ANSWER_ALWAYS)
		forgotten = grants_add(exchange->hub, approval->question.caller,
		    approval->question.grant_root, approval->question.judgement,
		    json_get_text(exchange->body, "prefix"), &err);
	if (approval == NULL || forgotten == -1) {
		http_reply_error(exchange->http, &err);
		return;
	}
	/* The listing that asked has probably ended, and the server starts at the next one. */
	if (answer != ANSWER_DENY &&
	    text_equal(json_get_text(approval->card, "tool"), "server_start"))
		mcp_watch_notify(json_get_text(approval->card, "workspace"));
	approval_settle(approval, answer, exchange->who.name);
	exchange_reply(exchange,
	    json_build("{s:s, s:s*}", "status", answers[answer].ending, "note",
		forgotten > 0 ? "this call cannot be remembered whole, so it will ask again"
			      : NULL),
	    NULL);
}

const struct route approval_routes[] = {
	{ "GET", "/api/approvals", ROLE_OPERATOR, 0, list_approvals,
	    "List the pending approvals, oldest first." },
	{ "POST", "/api/approvals/{id}", ROLE_OPERATOR, KIB(128), answer_approval,
	    "Answer an approval: once, always or deny." },
	{ 0 },
};
