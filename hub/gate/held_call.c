/* A call that waits for the operator: asking, acting on the answer, and keeping it for a retry. */
#include "hub/audit/log.h"
#include "hub/gate/call.h"
#include "hub/gate/call_state.h"
#include "hub/gate/card.h"
#include "hub/gate/likeness.h"
#include "hub/gate/record.h"
#include "hub/gate/secret_question.h"
#include "lib/loop.h"
#include "lib/text.h"

static void
note_yes(struct call *call)
{
	const struct judgement *judgement = &call->decision.judgement;
	struct call_input *input = &call->input;

	if (input->approved == NULL || input->approved_contained != judgement->contained) {
		json_decref(input->approved);
		input->approved = json_object();
		input->approved_contained = judgement->contained;
	}
	for (size_t i = 0; i < judgement->part_count; i++)
		if (judgement->parts[i].verdict == VERDICT_CONFIRM &&
		    judgement->parts[i].grant_key != NULL)
			json_object_set_new(
			    input->approved, judgement->parts[i].grant_key, json_true());
	call->approved = true;
}

/* A connection's command has run, and its note says what to do. */
static void
refuse_as_denied(struct call *call)
{
	const char *ending = call_input_is_connection(&call->input) ? "" : "; it did not run";

	if (call->denial_reason != NULL)
		call_refuse(call, ERR_DENIED,
		    "denied by the operator%s. Do not repeat it, and follow the reason that the user gave: %s",
		    ending, call->denial_reason);
	else if (call_input_is_connection(&call->input))
		call_refuse(call, ERR_DENIED, "denied by the operator");
	else
		call_refuse(call, ERR_DENIED,
		    "denied by the operator%s. Do not repeat it or work around it: ask the user how to go on",
		    ending);
}

/* An approved call is judged again, because the policy may have been reloaded meanwhile. */
static void
act_on_answer(struct call *call)
{
	const struct judgement *judgement = &call->decision.judgement;

	call->state = CALL_ANSWERED;
	if (call->answer == ANSWER_DENY) {
		refuse_as_denied(call);
		return;
	}
	if (call->answer == ANSWER_EXPIRED && call_input_is_connection(&call->input)) {
		call_refuse(call, ERR_DENIED, "denied for want of an answer");
		return;
	}
	if (call->answer == ANSWER_EXPIRED) {
		call_refuse(call, ERR_DENIED,
		    "denied for want of an answer: the approval timed out after %g s (%s); it did not run, so ask the user",
		    call->hub->options->confirm_timeout_s, judgement->reason);
		return;
	}
	if (!call->decision.asks_only_about_secrets)
		note_yes(call);
	call_decide(call);
}

/* A parked call keeps its answer for the retry. Once denied, it can only end as not sent. */
static void
take_answer(struct call *call, const struct given_answer *given)
{
	enum answer answer = given->answer;

	call->state = CALL_ANSWERED;
	call->answer = answer;
	free(call->denial_reason);
	call->denial_reason = xstrdup_or_null(given->reason);
	record_text(call->entry, "answer", answer_name(answer));
	record_text(call->entry, "answered_by", given->by);
	record_text(call->entry, "answer_reason", given->reason);
	if (call->is_unattended && answer != ANSWER_EXPIRED)
		record_text(call->entry, "error", answer_awaits_retry(answer));
	if (call->listener != NULL || answer == ANSWER_EXPIRED)
		return;
	record_text(call->entry, "error", answer_awaits_retry(answer));
	if (answer == ANSWER_DENY)
		record_text(call->entry, "outcome", outcome_name(OUTCOME_NOT_SENT));
	audit_update(call->hub->audit, call->entry);
	timer_start(call->timer, call->hub->options->confirm_timeout_s);
}

static bool
keeps_a_yes(const struct call *call)
{
	if (call->is_unattended)
		return call->approved;
	return call->listener == NULL && call->state == CALL_ANSWERED &&
	    call->answer != ANSWER_DENY;
}

/*
 * A "no" overrules each earlier "yes" to the same thing that no retry has picked up. The listener
 * of an unattended call ends no other.
 */
static void
overrule_approvals(const struct call *denied, const struct given_answer *denial)
{
	for (struct call *call = LIST_FIRST(&denied->hub->calls), *next; call != NULL;
	     call = next) {
		next = LIST_NEXT(call, link);
		if (call == denied || !keeps_a_yes(call))
			continue;

		enum likeness likeness = likeness_of(&call->execution, &denied->execution);
		if (likeness == LIKENESS_SAME)
			take_answer(call, denial);
		if (likeness == LIKENESS_SAME && call->is_unattended)
			refuse_as_denied(call);
		else if (likeness == LIKENESS_PART)
			call_refuse(call, ERR_DENIED,
			    "the operator has since denied a call like it, so a retry asks again");
	}
}

static void
on_answered(const struct given_answer *given, void *arg)
{
	struct call *call = arg;

	call->approval = NULL;
	take_answer(call, given);
	if (given->answer == ANSWER_DENY)
		overrule_approvals(call, given);
	if (call->listener == NULL && given->answer != ANSWER_EXPIRED)
		return;
	if (call->timer != NULL)
		timer_stop(call->timer);
	act_on_answer(call);
}

void
call_ask(struct call *call)
{
	const struct call_input *input = &call->input;
	struct error err;

	if (call->hub->stopping) {
		call_refuse(call, ERR_BUSY, "the hub is stopping; the call did not run");
		return;
	}
	call->joined = secret_question_find_open(call);
	if (call->joined != NULL) {
		call->state = CALL_HELD;
		call_tell_held(call, call->joined);
		return;
	}
	struct approval_question question = { input, &call->decision.judgement,
		json_format_length(input->arguments) + json_string_length(input->preview),
		call->decision.asks_about_secrets, call->decision.asks_only_about_secrets };

	call->approval = approval_ask(call->hub, &question,
	    card_new(input, &call->decision, call->preview), on_answered, call, &err);
	if (call->approval == NULL) {
		call_fail_unsent(call, &err);
		return;
	}
	call->state = CALL_HELD;
	approval_set_parked(call->approval, call->is_unattended);
	call_tell_held(call, approval_card(call->approval));
}

bool
call_is_asking(const struct call *call)
{
	return call->state == CALL_HELD ||
	    (call->state == CALL_RECORDING && call->next == call_ask);
}

void
call_leave_joined(struct call *call, const char *change, const char *reason)
{
	bool is_denied = text_equal(change, "denied");

	if (!is_denied && !text_equal(change, "expired")) {
		call_decide(call);
		return;
	}
	call->joined = NULL;
	take_answer(call,
	    &(struct given_answer){ is_denied ? ANSWER_DENY : ANSWER_EXPIRED, .reason = reason });
	call->next = act_on_answer;
	call_record(call);
}

/* It fires when a retry has taken the call over, or when none has come in time. */
static void
on_parked_timer(void *arg)
{
	struct call *call = arg;

	if (call->listener == NULL)
		call_refuse(call, ERR_DENIED, "the caller did not come back for the answer");
	else if (call->state == CALL_ANSWERED)
		act_on_answer(call);
	else
		call_tell_held(call, approval_card(call->approval));
}

void
call_park(struct call *call)
{
	/* It waits for another call, such as a server's start, which a retry will join. */
	if (call->approval == NULL) {
		call_stop_execution(call, true);
		call_cancel(call);
		return;
	}
	if (call->timer == NULL)
		call->timer = timer_new(call->hub->base, on_parked_timer, call);
	timer_stop(call->timer);
	approval_set_parked(call->approval, true);
	call->listener = NULL;
	LIST_INSERT_HEAD(&call->hub->parked_calls, call, parked_link);
}

struct call *
call_take_parked(struct hub *hub, const struct call_input *input)
{
	struct call *call;

	LIST_FOREACH(call, &hub->parked_calls, parked_link) {
		if (call_input_equal(&call->input, input)) {
			LIST_REMOVE(call, parked_link);
			approval_set_parked(call->approval, false);
			json_object_del(call->entry, "error");
			timer_start(call->timer, 0);
			return call;
		}
	}
	return NULL;
}
