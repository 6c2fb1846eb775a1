/*
 *            ┌────────── wrong facts, or approved: judge again ──────────┐
 *            ▼                                                           │
 * start → judge → RECORDING ─┬─ INSPECTING (the agent checks the facts) ─┤
 *                            ├─ HELD ─── (nobody waits: ANSWERED) ───────┤
 *                            ├─ FORWARDED ───────────────────────────────┘
 *                            └─ denied
 *
 * Every way ends in finish(). Nothing leaves RECORDING until the verdict is committed.
 */
#include "hub/gate/call.h"

#include <sys/queue.h>

#include "hub/audit/log.h"
#include "hub/exec/exec.h"
#include "hub/gate/approvals.h"
#include "hub/gate/record.h"
#include "hub/gate/validate.h"
#include "hub/metrics.h"
#include "lib/clock.h"
#include "lib/text.h"
#include "lib/timer.h"
#include "protocol/facts.h"

#define MAX_CALLS 4096
#define MAX_CORRECTIONS 8

enum call_state {
	CALL_RECORDING,
	CALL_INSPECTING,
	CALL_HELD,
	CALL_ANSWERED,
	CALL_FORWARDED,
};

/* What follows once the verdict is on record. */
enum step {
	STEP_INSPECT,
	STEP_ASK,
	STEP_FORWARD,
	STEP_REFUSE,
};

struct call {
	LIST_ENTRY(call) link;
	LIST_ENTRY(call) parked_link;
	struct hub *hub;
	enum call_state state;
	enum step next;
	struct gate_case subject;
	struct ruling ruling;
	json_t *entry, *preview;
	double started_s;
	int corrections;
	bool inspected, approved; /* both for the facts as they are now known */
	enum answer answer;
	char *grant_root;

	struct audit_write *write;
	struct approval *approval;
	struct delivery delivery;
	struct timer *timer; /* of a call that has been parked */

	const struct call_listener *listener; /* NULL while it is parked */
	void *arg;
};

struct calls {
	LIST_HEAD(, call) all, parked;
	size_t count;
};

static void judge(struct call *call);
static void refuse(struct call *call, enum error_code code, const char *format, ...)
    PRINTF_LIKE(3, 4);

static void
finish(struct call *call, const char *outcome, json_t *result, const struct error *error)
{
	struct call_ending ending = { result, error,
		call->state == CALL_ANSWERED && call->answer == ANSWER_EXPIRED };
	const struct call_listener *listener = call->listener;
	struct hub *hub = call->hub;
	void *arg = call->arg;

	audit_cancel(call->write);

	approval_withdraw(call->approval);
	delivery_clear(&call->delivery);
	timer_free(call->timer);

	json_object_set_new(call->entry, "outcome", json_string(outcome));
	json_object_set_new(call->entry, "duration_ms",
	    json_integer((json_int_t)((clock_steady_s() - call->started_s) * 1000)));
	/* An agent's own message may quote a file or a program's output, and no result is kept. */
	if (error != NULL)
		record_text(call->entry, "error",
		    text_equal(outcome, OUTCOME_DONE) ? error_code_name(error->code)
						      : error->message);
	audit_update(hub->audit, call->entry);
	metrics_count_call(call->entry, clock_steady_s() - call->started_s);

	LIST_REMOVE(call, link);
	if (listener == NULL)
		LIST_REMOVE(call, parked_link);
	hub->calls->count--;
	judgement_clear(&call->ruling.judgement);
	case_clear(&call->subject);
	json_decref(call->entry);
	json_decref(call->preview);
	free(call->grant_root);
	free(call);
	if (listener != NULL && listener->done != NULL)
		listener->done(&ending, arg);
}

static void
refuse(struct call *call, enum error_code code, const char *format, ...)
{
	struct error err;
	va_list args;

	va_start(args, format);
	error_vset(&err, code, format, args);
	va_end(args);
	finish(call, OUTCOME_NOT_SENT, NULL, &err);
}

static void
refuse_by_policy(struct call *call)
{
	char *sentence = judgement_denial(&call->ruling.judgement);

	refuse(call, ERR_DENIED, "%s", sentence);
	free(sentence);
}

static void
correct_facts(struct call *call, json_t *facts)
{
	struct gate_case *subject = &call->subject;
	struct workspace *workspace = registry_find(call->hub->registry, subject->workspace);

	if (++call->corrections > MAX_CORRECTIONS) {
		refuse(call, ERR_CONFLICT,
		    "the files that this call names kept changing while it was judged; it did not run, so try again");
		return;
	}
	if (workspace != NULL)
		workspace_remember_directory(workspace,
		    json_string_value(
			tool_argument(subject->tool, subject->arguments, PARAM_TERMINAL)),
		    json_object_get(facts, FACT_CWD));
	case_learn(subject, facts);
	call->inspected = call->approved = false;
	judge(call);
}

/*
 * A tool's own failure goes to the operator, not to the caller, since it may quote a file that the
 * caller may not read. That a terminal or a server's tool does not exist is not worth a question.
 */
static void
take_inspection(struct call *call, const struct forward_reply *reply)
{
	const struct tool *tool = call->subject.tool;
	bool answered = reply->ending == FORWARD_ANSWERED;

	if (!answered && call->ruling.judgement.verdict != VERDICT_DENY &&
	    (reply->ending != FORWARD_FAILED || tool == NULL ||
		tool_param(tool, PARAM_TERMINAL) != NULL)) {
		finish(call, OUTCOME_NOT_SENT, NULL, &reply->error);
		return;
	}
	json_decref(call->preview);
	call->preview = answered ? json_incref(json_object_get(reply->body, "preview"))
				 : json_sprintf("This call will fail: %s", reply->error.message);
	call->inspected = true;
	judge(call);
}

static void
on_delivered(const struct forward_reply *reply, void *arg)
{
	struct call *call = arg;
	json_t *facts = json_object_get(reply->body, "facts");

	if (reply->ending == FORWARD_WRONG_FACTS && facts == NULL)
		judge(call);
	else if (reply->ending == FORWARD_WRONG_FACTS)
		correct_facts(call, facts);
	else if (call->state == CALL_INSPECTING)
		take_inspection(call, reply);
	else if (reply->ending == FORWARD_ANSWERED)
		finish(call, OUTCOME_DONE, json_object_get(reply->body, "result"), NULL);
	else if (reply->ending == FORWARD_FAILED)
		finish(call, OUTCOME_DONE, NULL, &reply->error);
	else
		finish(call, reply->ending == FORWARD_NOT_SENT ? OUTCOME_NOT_SENT : OUTCOME_UNKNOWN,
		    NULL, &reply->error);
}

static void
tell_held(const json_t *approval, void *arg)
{
	const struct call *call = arg;

	if (call->listener->held != NULL)
		call->listener->held(approval, call->arg);
}

static void
tell_progress(json_t *report, void *arg)
{
	const struct call *call = arg;

	if (call->listener->progress != NULL)
		call->listener->progress(report, call->arg);
}

static void
deliver(struct call *call, enum delivery_purpose purpose)
{
	struct error err;

	call->state = purpose == DELIVERY_RUN ? CALL_FORWARDED : CALL_INSPECTING;
	if (call->subject.foreign) {
		call->listener->send(call->arg);
	} else if (call->subject.workspace == NULL) {
		json_t *result = request_list_workspaces(call->hub, &call->subject.who);
		finish(call, OUTCOME_DONE, result, NULL);
		json_decref(result);
	} else if (delivery_start(&call->delivery, purpose, &err) == -1) {
		finish(call, OUTCOME_NOT_SENT, NULL, &err);
	}
}

/* An approved call is judged again, because the policy may have been reloaded meanwhile. */
static void
act_on_answer(struct call *call)
{
	const struct judgement *judgement = &call->ruling.judgement;
	struct gate_case *subject = &call->subject;

	if (call->answer == ANSWER_DENY) {
		refuse(call, ERR_DENIED,
		    "denied by the operator; it did not run. Do not repeat it or work around it: ask the user how to go on");
		return;
	}
	if (call->answer == ANSWER_EXPIRED) {
		refuse(call, ERR_DENIED,
		    "denied for want of an answer: the approval timed out after %g s (%s); it did not run, so ask the user",
		    call->hub->options->confirm_timeout_s, judgement->reason);
		return;
	}
	if (subject->approved == NULL)
		subject->approved = json_object();
	for (size_t i = 0; i < judgement->part_count; i++)
		if (judgement->parts[i].verdict == VERDICT_CONFIRM &&
		    judgement->parts[i].identity != NULL)
			json_object_set_new(
			    subject->approved, judgement->parts[i].identity, json_true());
	call->approved = true;
	judge(call);
}

static void
on_answered(enum answer answer, const char *by, void *arg)
{
	struct call *call = arg;

	call->approval = NULL;
	call->state = CALL_ANSWERED;
	call->answer = answer;
	record_text(call->entry, "answer", answer_name(answer));
	record_text(call->entry, "answered_by", by);
	if (call->listener != NULL || answer == ANSWER_EXPIRED) {
		if (call->timer != NULL)
			timer_stop(call->timer);
		act_on_answer(call);
		return;
	}
	audit_update(call->hub->audit, call->entry);
	timer_start(call->timer, call->hub->options->confirm_timeout_s);
}

static void
ask(struct call *call)
{
	const struct gate_case *subject = &call->subject;
	struct error err;

	if (call->hub->stopping) {
		refuse(call, ERR_BUSY, "the hub is stopping; the call did not run");
		return;
	}
	if (call->grant_root == NULL)
		call->grant_root = case_grant_root(subject);
	struct approval_question question = { subject->who.name, call->grant_root,
		&call->ruling.judgement, json_format_length(subject->arguments) };

	call->approval = approval_ask(call->hub, &question,
	    record_card(subject, &call->ruling.judgement, call->preview), on_answered, call, &err);
	if (call->approval == NULL) {
		finish(call, OUTCOME_NOT_SENT, NULL, &err);
		return;
	}
	call->state = CALL_HELD;
	tell_held(approval_card(call->approval), call);
}

static void
on_recorded(const struct error *err, void *arg)
{
	struct call *call = arg;

	call->write = NULL;
	if (call->next == STEP_REFUSE)
		refuse_by_policy(call);
	else if (err != NULL)
		refuse(call, ERR_BUSY,
		    "the call did not run, because it cannot be recorded in the audit log: %s",
		    err->message);
	else if (call->next == STEP_ASK)
		ask(call);
	else
		deliver(call, call->next == STEP_INSPECT ? DELIVERY_INSPECT : DELIVERY_RUN);
}

/* Nobody is asked, and nothing denied, on a guess that the agent can check first. */
static enum step
choose_step(const struct call *call)
{
	const struct judgement *judgement = &call->ruling.judgement;
	bool can_inspect = call->subject.facts_checked && !call->inspected;

	if (judgement->verdict == VERDICT_DENY)
		return can_inspect && judgement_rests_on_guesses(judgement) ? STEP_INSPECT
									    : STEP_REFUSE;
	if (judgement->verdict == VERDICT_ALLOW || call->approved)
		return STEP_FORWARD;
	return can_inspect ? STEP_INSPECT : STEP_ASK;
}

static void
judge(struct call *call)
{
	ruling_make(call->hub, &call->subject, &call->ruling);
	call->next = choose_step(call);
	call->state = CALL_RECORDING;
	record_ruling(call->entry, &call->subject, &call->ruling);
	json_object_set_new(call->entry, "outcome",
	    json_string(call->next == STEP_FORWARD ? OUTCOME_RUNNING : OUTCOME_PENDING));
	call->write = audit_commit(call->hub->audit, call->entry, on_recorded, call);
}

/* It fires when a retry has taken the call over, or when none has come in time. */
static void
on_parked_timer(void *arg)
{
	struct call *call = arg;

	if (call->listener == NULL)
		refuse(call, ERR_DENIED, "the caller did not come back for the answer");
	else if (call->state == CALL_ANSWERED)
		act_on_answer(call);
	else
		tell_held(approval_card(call->approval), call);
}

void
call_park(struct call *call)
{
	/* It waits for a server's start, and that is the call which a retry will take over. */
	if (call->approval == NULL) {
		delivery_cancel(&call->delivery, true);
		call_cancel(call);
		return;
	}
	if (call->timer == NULL)
		call->timer = timer_new(call->hub->base, on_parked_timer, call);
	timer_stop(call->timer);
	call->listener = NULL;
	LIST_INSERT_HEAD(&call->hub->calls->parked, call, parked_link);
}

static struct call *
take_parked(struct calls *calls, const struct gate_case *subject)
{
	struct call *call;

	LIST_FOREACH(call, &calls->parked, parked_link) {
		if (case_equal(&call->subject, subject)) {
			LIST_REMOVE(call, parked_link);
			timer_start(call->timer, 0);
			return call;
		}
	}
	return NULL;
}

struct call *
call_start(struct hub *hub, const struct call_request *request,
    const struct call_listener *listener, void *arg, struct error *err)
{
	static const struct delivery_listener from_delivery = { on_delivered, tell_held,
		tell_progress };
	struct gate_case subject;

	if (hub->stopping || hub->calls->count >= MAX_CALLS) {
		error_set(err, ERR_BUSY, "the hub %s; the call did not run, so try again shortly",
		    hub->stopping ? "is stopping" : "has its limit of 4096 calls under way");
		return NULL;
	}
	if (request_read(hub, request, &subject, err) == -1)
		return NULL;

	struct call *call = take_parked(hub->calls, &subject);
	if (call != NULL) {
		case_clear(&subject);
	} else {
		call = xmalloc(sizeof(*call));
		*call = (struct call){ .hub = hub,
			.subject = subject,
			.entry = record_open(hub, &subject),
			.started_s = clock_steady_s() };
		call->delivery =
		    (struct delivery){ hub, &call->subject, &call->ruling, &from_delivery, call };
		LIST_INSERT_HEAD(&hub->calls->all, call, link);
		hub->calls->count++;
		judge(call);
	}
	call->listener = listener;
	call->arg = arg;
	return call;
}

void
call_report(struct call *call, const char *outcome, const struct error *error)
{
	static const struct call_listener nobody = { 0 };

	if (call->listener != NULL)
		call->listener = &nobody;
	finish(call, outcome, NULL, error);
}

void
call_cancel(struct call *call)
{
	struct error err;

	if (call == NULL)
		return;
	bool sent = delivery_cancel(&call->delivery, false) ||
	    (call->subject.foreign && call->state == CALL_FORWARDED);
	error_set(&err, ERR_FAILED, "the caller stopped waiting");
	call_report(call, sent ? OUTCOME_UNKNOWN : OUTCOME_NOT_SENT, &err);
}

const json_t *
call_approval(const struct call *call)
{
	return call->approval != NULL ? approval_card(call->approval)
				      : delivery_approval(&call->delivery);
}

struct calls *
calls_new(void)
{
	return xcalloc(1, sizeof(struct calls));
}

void
calls_free(struct hub *hub)
{
	for (struct call *call = LIST_FIRST(&hub->calls->all), *next; call != NULL; call = next) {
		next = LIST_NEXT(call, link);
		call_cancel(call);
	}
	free(hub->calls);
}

size_t
calls_count(const struct hub *hub)
{
	return hub->calls->count;
}

static struct call *
find_waiting(struct hub *hub, const char *caller, const char *workspace)
{
	struct call *call;

	LIST_FOREACH(call, &hub->calls->all, link)
		if ((caller != NULL ? call->state != CALL_FORWARDED
				    : call->state == CALL_HELD || call->state == CALL_ANSWERED) &&
		    (caller == NULL || text_equal(caller, call->subject.who.name)) &&
		    (workspace == NULL || text_equal(workspace, call->subject.workspace)))
			return call;
	return NULL;
}

/* The search starts afresh each time, as a listener may end other calls. */
void
calls_withdraw(struct hub *hub, const char *caller, const char *workspace, enum error_code code,
    const char *cause)
{
	for (struct call *call; (call = find_waiting(hub, caller, workspace)) != NULL;)
		refuse(call, code, "%s while the call waited; it did not run", cause);
}
