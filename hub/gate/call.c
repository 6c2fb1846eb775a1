#include "hub/gate/call.h"

#include "hub/audit/log.h"
#include "hub/auth/tokens.h"
#include "hub/core/events.h"
#include "hub/exec/executors.h"
#include "hub/gate/call_state.h"
#include "hub/gate/policy_set.h"
#include "hub/gate/record.h"
#include "hub/gate/secret_question.h"
#include "hub/grants/grants.h"
#include "hub/workspace/agent_request.h"
#include "lib/clock.h"
#include "lib/loop.h"
#include "lib/text.h"
#include "protocol/facts.h"

#define MAX_CALLS 4096
#define MAX_CORRECTIONS 8

bool
call_stop_execution(struct call *call, bool keep_asking)
{
	struct execution *execution = &call->execution;
	bool sent = agent_request_cancel(execution->request);

	if (execution->state != NULL)
		sent |= call->executor->cancel(execution->state, keep_asking);
	execution->request = NULL;
	execution->state = NULL;
	return sent;
}

void
call_finish(struct call *call, const struct call_reply *reply)
{
	struct call_reply told = { reply->outcome, reply->error, reply->result,
		.unanswered = call->state == CALL_ANSWERED && call->answer == ANSWER_EXPIRED,
		.declined = call->state == CALL_ANSWERED && call->answer == ANSWER_DENY };
	double seconds = clock_steady_s() - call->started_s;
	const struct call_listener *listener = call->listener;
	struct hub *hub = call->hub;
	void *arg = call->arg;

	audit_cancel(call->write);
	approval_withdraw(call->approval);
	call_stop_execution(call, false);
	timer_free(call->timer);

	json_object_set_new(call->entry, "outcome", json_string(outcome_name(reply->outcome)));
	json_object_set_new(call->entry, "duration_ms", json_integer((json_int_t)(seconds * 1000)));
	if (reply->error != NULL)
		record_error(call->entry, &call->input, &call->decision.judgement, reply);
	else
		record_result(call->entry, &call->input, reply->result);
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

void
call_fail_unsent(struct call *call, const struct error *err)
{
	call_finish(call, &(struct call_reply){ OUTCOME_NOT_SENT, err });
}

void
call_refuse(struct call *call, enum error_code code, const char *format, ...)
{
	struct error err;
	va_list args;

	va_start(args, format);
	error_vset(&err, code, format, args);
	va_end(args);
	call_fail_unsent(call, &err);
}

void
call_refuse_by_policy(struct call *call)
{
	const struct judgement *judgement = &call->decision.judgement;
	const struct call_input *input = &call->input;
	char *sentence;

	if (call_input_is_connection(input))
		sentence = xasprintf("denied by the policy: %s", judgement->reason);
	else if (input->connecting != NULL)
		sentence =
		    xasprintf("The policy denied fetching from %s (%s), so nothing was fetched.",
			json_get_or_empty(input->arguments, "host"), judgement->reason);
	else
		sentence = judgement_denial(judgement);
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
		call_fail_unsent(call, reply->error);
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
	else if (call->state == CALL_CHECKING && reply->error != NULL)
		call_fail_unsent(call, reply->error);
	else if (call->state == CALL_CHECKING)
		call_pause(call);
	else
		call_finish(call, reply);
}

void
call_tell_held(const struct call *call, const json_t *approval)
{
	if (call->listener->held != NULL)
		call->listener->held(approval, call->arg);
}

static void
tell_held(const json_t *approval, void *execution)
{
	call_tell_held(((struct execution *)execution)->call, approval);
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
		call_fail_unsent(call, &err);
}

static void
check(struct call *call)
{
	struct error err;

	call->state = CALL_CHECKING;
	if (call->executor->check(&call->execution, &err) == -1)
		call_fail_unsent(call, &err);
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
		call_fail_unsent(call, &err);
	else
		call_follow_connections(call);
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
	else if (call->next == call_ask && call_input_awaits_client(&call->input))
		call_pause(call);
	else
		call->next(call);
}

void
call_record(struct call *call)
{
	call->state = CALL_RECORDING;
	call->write = audit_commit(call->hub->audit, call->entry, on_recorded, call);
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
		call->next = call_input_awaits_client(&call->input) ? check : run;
	else
		call->next = can_inspect ? inspect : call_ask;
	record_decision(call->entry, &call->input, &call->decision);
	json_object_set_new(call->entry, "outcome",
	    json_string(outcome_name(call->next == run ? OUTCOME_RUNNING : OUTCOME_PENDING)));
	call_record(call);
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

	struct call *call = call_take_parked(hub, &input);

	if (call != NULL) {
		if (input.who.client[0] != '\0')
			call_set_session(call, input.who.session);
		call_input_clear(&input);
	} else {
		call = call_new(hub, &input,
		    request->backend_executor != NULL ? request->backend_executor
						      : executor_for(&input));
	}
	call->execution.context = request->context;
	call->listener = listener;
	call->arg = arg;
	return call;
}

void
call_cancel(struct call *call)
{
	call_cancel_because(call, "the caller stopped waiting");
}

void
call_cancel_because(struct call *call, const char *cause)
{
	static const struct call_listener nobody = { 0 };
	struct error err;

	if (call == NULL)
		return;
	bool sent = call_stop_execution(call, false) && call->state == CALL_RUNNING;

	if (call->listener != NULL)
		call->listener = &nobody;
	error_set(&err, ERR_FAILED, "%s", cause);
	call_finish(call, &(struct call_reply){ sent ? OUTCOME_UNKNOWN : OUTCOME_NOT_SENT, &err });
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
		call_approval, call_park, call_cancel, grants_cover_reading };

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
