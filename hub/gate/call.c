#include "hub/gate/call.h"

#include "hub/audit/log.h"
#include "hub/auth/tokens.h"
#include "hub/core/events.h"
#include "hub/exec/executors.h"
#include "hub/gate/call_state.h"
#include "hub/gate/card.h"
#include "hub/gate/likeness.h"
#include "hub/gate/policy_set.h"
#include "hub/gate/record.h"
#include "hub/gate/secret_question.h"
#include "hub/workspace/agent_request.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/text.h"
#include "protocol/facts.h"

#define MAX_CALLS 4096
#define MAX_CORRECTIONS 8

/* Returns whether anything may have been sent. */
static bool
stop_execution(struct call *call, bool keep_asking)
{
	struct execution *execution = &call->execution;
	bool sent = agent_request_cancel(execution->request);

	if (execution->state != NULL)
		sent |= call->executor->cancel(execution->state, keep_asking);
	execution->request = NULL;
	execution->state = NULL;
	return sent;
}

static void
finish(struct call *call, const struct call_reply *reply)
{
	struct call_reply told = { reply->outcome, reply->error, reply->result,
		.unanswered = call->state == CALL_ANSWERED && call->answer == ANSWER_EXPIRED };
	double seconds = clock_steady_s() - call->started_s;
	const struct call_listener *listener = call->listener;
	struct hub *hub = call->hub;
	void *arg = call->arg;

	audit_cancel(call->write);
	approval_withdraw(call->approval);
	stop_execution(call, false);
	timer_free(call->timer);

	json_object_set_new(call->entry, "outcome", json_string(outcome_name(reply->outcome)));
	json_object_set_new(call->entry, "duration_ms", json_integer((json_int_t)(seconds * 1000)));
	if (reply->error != NULL)
		record_error(call->entry, &call->input, &call->decision.judgement, reply);
	audit_update(hub->audit, call->entry);
	events_publish(
	    hub, &(struct hub_event){ EVENT_CALL_ENDED, .data = call->entry, .seconds = seconds });

	LIST_REMOVE(call, link);
	if (listener == NULL)
		LIST_REMOVE(call, parked_link);
	hub->call_count--;
	judgement_clear(&call->decision.judgement);
	call_input_clear(&call->input);
	json_decref(call->entry);
	json_decref(call->preview);
	json_decref(call->connection_approval);
	free(call->denial_reason);
	free(call);
	if (listener != NULL && listener->done != NULL)
		listener->done(&told, arg);
}

static void
fail_unsent(struct call *call, const struct error *err)
{
	finish(call, &(struct call_reply){ OUTCOME_NOT_SENT, err });
}

void
call_refuse(struct call *call, enum error_code code, const char *format, ...)
{
	struct error err;
	va_list args;

	va_start(args, format);
	error_vset(&err, code, format, args);
	va_end(args);
	fail_unsent(call, &err);
}

void
call_refuse_by_policy(struct call *call)
{
	const struct judgement *judgement = &call->decision.judgement;
	char *sentence = call->input.connecting != NULL
	    ? xasprintf("denied by the policy: %s", judgement->reason)
	    : judgement_denial(judgement);

	call_refuse(call, ERR_DENIED, "%s", sentence);
	free(sentence);
}

static void
correct_facts(struct call *call, json_t *facts)
{
	struct call_input *input = &call->input;
	struct workspace *workspace = registry_find(call->hub->registry, input->workspace);

	if (++call->corrections > MAX_CORRECTIONS) {
		call_refuse(call, ERR_CONFLICT,
		    "the files that this call names kept changing while it was judged; it did not run, so try again");
		return;
	}
	if (workspace != NULL)
		workspace_remember_directory(
		    workspace, call_input_terminal(input), json_object_get(facts, FACT_CWD));
	json_object_update_recursive(input->facts, facts);
	call->inspected = call->approved = false;
	call_decide(call);
}

/*
 * A tool's own failure goes to the operator, not to the caller, since it may quote a file that the
 * caller may not read. That a terminal or a server's tool does not exist is not worth a question.
 */
static void
take_inspection(struct call *call, const struct call_reply *reply)
{
	const struct tool *tool = call->input.tool;
	bool answered = reply->error == NULL;

	if (!answered && call->decision.judgement.verdict != VERDICT_DENY &&
	    (reply->outcome != OUTCOME_DONE || tool == NULL ||
		tool_param(tool, PARAM_TERMINAL) != NULL)) {
		fail_unsent(call, reply->error);
		return;
	}
	json_decref(call->preview);
	call->preview = answered ? json_incref(reply->result)
				 : json_sprintf("This call will fail: %s", reply->error->message);
	call->inspected = true;
	call_decide(call);
}

static void
on_executed(const struct call_reply *reply, void *arg)
{
	struct execution *execution = arg;
	struct call *call = execution->call;

	execution->request = NULL;
	execution->state = NULL;
	if (call->revoked && (reply->facts != NULL || reply->judge_again))
		call_refuse(
		    call, ERR_UNAUTHORIZED, TOKEN_REVOKED " while the call waited; it did not run");
	else if (reply->facts != NULL)
		correct_facts(call, reply->facts);
	else if (reply->judge_again)
		call_decide(call);
	else if (call->state == CALL_INSPECTING)
		take_inspection(call, reply);
	else
		finish(call, reply);
}

static void
tell_held(const json_t *approval, void *execution)
{
	const struct call *call = ((struct execution *)execution)->call;

	if (call->listener->held != NULL)
		call->listener->held(approval, call->arg);
}

static void
tell_progress(json_t *report, void *execution)
{
	const struct call *call = ((struct execution *)execution)->call;

	if (call->listener->progress != NULL)
		call->listener->progress(report, call->arg);
}

static void
inspect(struct call *call)
{
	struct error err;

	call->state = CALL_INSPECTING;
	if (call->executor->inspect(&call->execution, &err) == -1)
		fail_unsent(call, &err);
}

static void
run(struct call *call)
{
	struct error err;

	call->state = CALL_RUNNING;
	call->execution.terms = decision_terms(&call->decision, &call->input);
	if (call->listener->sending != NULL)
		call->listener->sending(call->arg);
	if (call->executor->run(&call->execution, &err) == -1)
		fail_unsent(call, &err);
	else
		call_follow_connections(call);
}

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
	const char *ending = call->input.connecting != NULL ? "" : "; it did not run";

	if (call->denial_reason != NULL)
		call_refuse(call, ERR_DENIED,
		    "denied by the operator%s. Do not repeat it, and follow the reason that the user gave: %s",
		    ending, call->denial_reason);
	else if (call->input.connecting != NULL)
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
	if (call->answer == ANSWER_EXPIRED && call->input.connecting != NULL) {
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
	if (call->listener != NULL || answer == ANSWER_EXPIRED)
		return;
	record_text(call->entry, "error", answer_awaits_retry(answer));
	if (answer == ANSWER_DENY)
		record_text(call->entry, "outcome", outcome_name(OUTCOME_NOT_SENT));
	audit_update(call->hub->audit, call->entry);
	timer_start(call->timer, call->hub->options->confirm_timeout_s);
}

/* A "no" overrules each earlier "yes" to the same thing that no retry has picked up. */
static void
overrule_approvals(const struct call *denied, const struct given_answer *denial)
{
	for (struct call *call = LIST_FIRST(&denied->hub->parked_calls), *next; call != NULL;
	     call = next) {
		next = LIST_NEXT(call, parked_link);
		if (call->state != CALL_ANSWERED || call->answer == ANSWER_DENY)
			continue;

		enum likeness likeness = likeness_of(&call->execution, &denied->execution);
		if (likeness == LIKENESS_SAME)
			take_answer(call, denial);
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

static void
ask(struct call *call)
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
		tell_held(call->joined, &call->execution);
		return;
	}
	struct approval_question question = { input, &call->decision.judgement,
		json_format_length(input->arguments), call->decision.asks_about_secrets,
		call->decision.asks_only_about_secrets };

	call->approval = approval_ask(call->hub, &question,
	    card_new(input, &call->decision, call->preview), on_answered, call, &err);
	if (call->approval == NULL) {
		fail_unsent(call, &err);
		return;
	}
	call->state = CALL_HELD;
	tell_held(approval_card(call->approval), &call->execution);
}

bool
call_is_asking(const struct call *call)
{
	return call->state == CALL_HELD || (call->state == CALL_RECORDING && call->next == ask);
}

/* What only stops something goes ahead in any case, and is recorded once that works again. */
static void
on_recorded(const struct error *err, void *arg)
{
	struct call *call = arg;

	call->write = NULL;
	if (err != NULL && call->next != call_refuse_by_policy &&
	    !call_input_only_stops(&call->input))
		call_refuse(call, ERR_BUSY,
		    "the call did not run, because it cannot be recorded in the audit log: %s",
		    err->message);
	else
		call->next(call);
}

/* Nobody is asked, and nothing denied, on a guess that the agent can check first. */
void
call_decide(struct call *call)
{
	const struct judgement *judgement = &call->decision.judgement;
	bool can_inspect =
	    call->input.facts_checked && call->executor->inspect != NULL && !call->inspected;

	call->joined = NULL;
	decision_make(call->hub, &call->input, &call->decision);
	/* A reload may have changed the level that the card showed. */
	if (judgement->contained != call->input.approved_contained ||
	    call->decision.asks_about_secrets)
		call->approved = false;
	if (judgement->verdict == VERDICT_DENY)
		call->next = can_inspect && judgement_rests_on_guesses(judgement)
		    ? inspect
		    : call_refuse_by_policy;
	else if (judgement->verdict == VERDICT_ALLOW || call->approved)
		call->next = run;
	else
		call->next = can_inspect ? inspect : ask;
	call->state = CALL_RECORDING;
	record_decision(call->entry, &call->input, &call->decision);
	json_object_set_new(call->entry, "outcome",
	    json_string(outcome_name(call->next == run ? OUTCOME_RUNNING : OUTCOME_PENDING)));
	call->write = audit_commit(call->hub->audit, call->entry, on_recorded, call);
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
	call->state = CALL_RECORDING;
	call->next = act_on_answer;
	call->write = audit_commit(call->hub->audit, call->entry, on_recorded, call);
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
		tell_held(approval_card(call->approval), &call->execution);
}

void
call_park(struct call *call)
{
	/* It waits for another call, such as a server's start, which a retry will join. */
	if (call->approval == NULL) {
		stop_execution(call, true);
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

static struct call *
take_parked(struct hub *hub, const struct call_input *input)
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

static struct call *
call_new(struct hub *hub, struct call_input *input_take, const struct executor *executor)
{
	static const struct call_listener listener = { on_executed, tell_held, tell_progress };
	struct call *call = xmalloc(sizeof(*call));

	*call = (struct call){
		.hub = hub,
		.input = *input_take,
		.entry = record_open(hub, input_take),
		.started_s = clock_steady_s(),
		.executor = executor,
		.execution = { hub, &call->input, &call->decision.judgement,
		    &call->decision.by_policy, &listener, call },
	};
	call->execution.id = json_get_integer(call->entry, "id", 0);
	LIST_INSERT_HEAD(&hub->calls, call, link);
	hub->call_count++;
	call_decide(call);
	return call;
}

struct call *
call_start(struct hub *hub, const struct call_request *request,
    const struct call_listener *listener, void *arg, struct error *err)
{
	struct call_input input;

	if (hub->stopping || hub->call_count >= MAX_CALLS) {
		error_set(err, ERR_BUSY, "the hub %s; the call did not run, so try again shortly",
		    hub->stopping ? "is stopping" : "has its limit of 4096 calls under way");
		return NULL;
	}
	if (call_validate(hub, request, &input, err) == -1)
		return NULL;

	struct call *call = take_parked(hub, &input);

	if (call != NULL)
		call_input_clear(&input);
	else
		call = call_new(hub, &input,
		    request->backend_executor != NULL ? request->backend_executor
						      : executor_for(&input));
	call->execution.context = request->context;
	call->listener = listener;
	call->arg = arg;
	return call;
}

void
call_cancel(struct call *call)
{
	static const struct call_listener nobody = { 0 };
	struct error err;

	if (call == NULL)
		return;
	bool sent = stop_execution(call, false) && call->state == CALL_RUNNING;

	if (call->listener != NULL)
		call->listener = &nobody;
	error_set(&err, ERR_FAILED, "the caller stopped waiting");
	finish(call, &(struct call_reply){ sent ? OUTCOME_UNKNOWN : OUTCOME_NOT_SENT, &err });
}

const json_t *
call_approval(const struct call *call)
{
	if (call->approval != NULL)
		return approval_card(call->approval);
	if (call->joined != NULL)
		return call->joined;
	return call->execution.state != NULL && call->executor->approval != NULL
	    ? call->executor->approval(call->execution.state)
	    : NULL;
}

void
calls_start(struct hub *hub)
{
	static const struct gate_callbacks gate = { policies_judge, policies_may_admit, call_start,
		call_approval, call_park, call_cancel };

	hub->gate = &gate;
	withdrawals_start(hub);
	secret_questions_start(hub);
}

void
calls_cancel_all(struct hub *hub)
{
	for (struct call *call = LIST_FIRST(&hub->calls), *next; call != NULL; call = next) {
		next = LIST_NEXT(call, link);
		call_cancel(call);
	}
}
