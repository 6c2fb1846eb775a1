#include "hub/gate/approvals.h"

#include <sys/param.h>

#include "hub/core/events.h"
#include "hub/grants/offer.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/secret.h"
#include "lib/text.h"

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
	bool is_parked;
	void (*answered)(const struct given_answer *, void *);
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

const char *
answer_awaits_retry(enum answer answer)
{
	return answer == ANSWER_DENY
	    ? "the agent has stopped waiting, and must repeat the call to learn of the denial"
	    : "the agent has stopped waiting, and must repeat the call for it to run";
}

char *
approval_pending_sentence(const json_t *card)
{
	return xasprintf(
	    "Not run yet: this call is still pending approval (%.1500s). Ask the user to run `signalbox approve %s`, then repeat exactly the same call to get its result.",
	    json_get_text(card, "reason"), json_get_text(card, "id"));
}

struct approvals *
approvals_new(void)
{
	struct approvals *approvals = xcalloc(1, sizeof(*approvals));

	TAILQ_INIT(&approvals->pending);
	return approvals;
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

void
approval_set_parked(struct approval *approval, bool is_parked)
{
	if (approval != NULL)
		approval->is_parked = is_parked;
}

static void
approval_end(struct approval *approval, const char *ending, const char *reason)
{
	struct approvals *approvals = approval->hub->approvals;
	const char *id = json_get_text(approval->card, "id");
	size_t slot = approvals->next_ended++ % REMEMBERED_ENDINGS;

	snprintf(approvals->ended[slot].id, sizeof(approvals->ended[slot].id), "%s", id);
	approvals->ended[slot].ending = ending;
	TAILQ_REMOVE(&approvals->pending, approval, link);
	approvals->count--;
	approvals->held_bytes -= approval->question.held_bytes;
	events_publish(approval->hub,
	    &(struct hub_event){ EVENT_APPROVAL_ENDED, ending, approval->card, .reason = reason });
	timer_free(approval->expiry);
	json_decref(approval->card);
	free(approval);
}

void
approval_withdraw(struct approval *approval)
{
	if (approval != NULL)
		approval_end(approval, "withdrawn", NULL);
}

static void
approval_finish(struct approval *approval, const struct given_answer *given)
{
	void (*answered)(const struct given_answer *, void *) = approval->answered;
	void *arg = approval->arg;

	approval_end(approval, answers[given->answer].ending, given->reason);
	answered(given, arg);
}

static void
on_expiry(void *approval)
{
	approval_finish(approval, &(struct given_answer){ ANSWER_EXPIRED });
}

/* One caller's flood leaves room for the others. */
size_t
approvals_room(const struct hub *hub, const char *caller)
{
	const struct approval *approval;
	size_t callers_own = 0;

	TAILQ_FOREACH(approval, &hub->approvals->pending, link)
		callers_own += text_equal(approval->question.input->who.name, caller);
	return MIN(MAX_PENDING_PER_CALLER - callers_own, MAX_PENDING - hub->approvals->count);
}

static int
check_room(const struct hub *hub, const struct approval_question *question, struct error *err)
{
	if (approvals_room(hub, question->input->who.name) > 0 &&
	    hub->approvals->held_bytes + question->held_bytes <= MAX_HELD_BYTES)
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
			    json_build("{s:o, s:o, s:I, s:I, s:b, s:b, s:o}", "command",
				json_text(part->command), "reason", json_text(part->reason),
				"start", (json_int_t)part->start, "end", (json_int_t)part->end,
				"can_remember", part->grant_key != NULL, "always_asks",
				part->always_asks, "words", json_text(part->words)));
	}
	return parts;
}

struct approval *
approval_ask(struct hub *hub, const struct approval_question *question, json_t *card_take,
    void (*answered)(const struct given_answer *given, void *arg), void *arg, struct error *err)
{
	struct approvals *approvals = hub->approvals;
	double timeout_s = hub->options->confirm_timeout_s;
	int64_t now_ms = clock_wall_ms();

	if (check_room(hub, question, err) == -1) {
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
		    question->input->who.name, "reason", json_text(question->judgement->reason),
		    "parts", parts_that_ask(question->judgement), "created_at",
		    clock_format(now_ms).text, "expires_at",
		    clock_format(now_ms + (int64_t)(timeout_s * 1000)).text),
		.expiry = timer_new(hub->base, on_expiry, approval),
		.answered = answered,
		.arg = arg,
	};
	free(id);
	json_object_set_new(approval->card, "always", offer_choices(question->judgement));
	json_object_set_new(approval->card, "proposal", offer_proposal(question->judgement));
	json_object_update_new(approval->card, card_take);
	TAILQ_INSERT_TAIL(&approvals->pending, approval, link);
	approvals->count++;
	approvals->held_bytes += question->held_bytes;
	timer_start(approval->expiry, timeout_s);
	events_publish(hub, &(struct hub_event){ EVENT_APPROVAL_ASKED, "pending", approval->card });
	return approval;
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

json_t *
approvals_list(const struct hub *hub)
{
	json_t *cards = json_array();
	const struct approval *approval;

	TAILQ_FOREACH(approval, &hub->approvals->pending, link)
		json_array_append(cards, approval->card);
	return cards;
}

/* "Everywhere" for a command says nothing of other workspaces' secret files. */
static int
remember(struct hub *hub, const struct approval_question *question,
    const struct given_answer *given, struct remembered *remembered, struct error *err)
{
	struct grant_terms for_secrets = { .for_s = given->terms.for_s,
		.everywhere = given->terms.everywhere && question->only_about_secrets };

	if (given->answer == ANSWER_ALWAYS && !question->only_about_secrets &&
	    grants_add(hub, question->input, question->judgement, &given->terms, remembered, err) ==
		-1)
		return -1;
	return given->answer != ANSWER_DENY && question->about_secrets
	    ? grants_add_secrets(hub, question->input, &for_secrets, err)
	    : 0;
}

static void
add_note(struct buf *note, const char *clause)
{
	buf_printf(note, "%s%s", note->length > 0 ? "; " : "", clause);
}

static void
note_what_is_kept(
    struct buf *note, const struct judgement *judgement, const struct remembered *remembered)
{
	bool always_asks = false;

	for (size_t i = 0; i < judgement->part_count; i++)
		always_asks |= judgement->parts[i].always_asks;
	if (!remembered->some)
		add_note(note,
		    "this call cannot be remembered, so it is allowed once and will ask again");
	else if (!remembered->all)
		add_note(note, "this call cannot be remembered whole, so it will ask again");
	if (!remembered->all && always_asks)
		add_note(note, "its rule has `remember: false`");
	if (remembered->outlasted)
		add_note(
		    note, "an earlier grant for the same holds for longer, and stays as it is");
}

json_t *
approvals_answer(
    struct hub *hub, const char *id, const struct given_answer *given, struct error *err)
{
	struct approval *approval = find_pending(hub->approvals, id, err);
	struct remembered remembered = { .some = true, .all = true };
	struct given_answer counted = *given;
	struct buf note = { 0 };

	if (approval == NULL || remember(hub, &approval->question, given, &remembered, err) == -1)
		return NULL;
	if (!remembered.some)
		counted.answer = ANSWER_ONCE;
	note_what_is_kept(&note, approval->question.judgement, &remembered);
	if (approval->is_parked)
		add_note(&note, answer_awaits_retry(counted.answer));

	json_t *reply = json_build("{s:s, s:s, s:s*}", "status", answers[counted.answer].ending,
	    "decision", answer_name(counted.answer), "note", note.length > 0 ? note.data : NULL);
	buf_free(&note);
	approval_finish(approval, &counted);
	return reply;
}
