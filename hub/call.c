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
#include "hub/call.h"

#include <string.h>
#include <sys/queue.h>

#include "hub/approvals.h"
#include "hub/audit.h"
#include "hub/call_record.h"
#include "hub/call_request.h"
#include "hub/chat_tool.h"
#include "hub/forward.h"
#include "hub/search_filter.h"
#include "hub/workspace_servers.h"
#include "lib/clock.h"
#include "lib/text.h"
#include "lib/timer.h"
#include "protocol/chat.h"
#include "protocol/facts.h"
#include "protocol/link.h"

#define MAX_CALLS 4096
#define MAX_CORRECTIONS 8
#define INSPECT_TIMEOUT_S 10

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
	struct search_filter search;

	struct audit_write *write;
	struct chat_tool *chat; /* in place of `forward`, for workspace_chat */
	struct approval *approval;
	struct forward *forward;
	struct server_run *run; /* in place of `forward`, for a workspace's own MCP servers */
	struct timer *timer;    /* of a call that has been parked */

	const struct call_listener *listener; /* NULL while it is parked */
	void *arg;
};

struct calls {
	LIST_HEAD(, call) all, parked;
	size_t count;
};

static void judge(struct call *call);
static void forward(struct call *call);

static void
finish(struct call *call, const char *outcome, json_t *result, const struct error *error)
{
	struct call_ending ending = { result, error,
		call->state == CALL_ANSWERED && call->answer == ANSWER_EXPIRED };
	const struct call_listener *listener = call->listener;
	struct hub *hub = call->hub;
	void *arg = call->arg;

	audit_cancel(call->write);
	chat_tool_cancel(call->chat);
	approval_withdraw(call->approval);
	forward_cancel(call->forward);
	server_run_cancel(call->run, false);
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

	LIST_REMOVE(call, link);
	if (listener == NULL)
		LIST_REMOVE(call, parked_link);
	hub->calls->count--;
	judgement_clear(&call->ruling.judgement);
	case_clear(&call->subject);
	json_decref(call->entry);
	json_decref(call->preview);
	json_decref(call->search.result);
	free(call->grant_root);
	free(call);
	if (listener != NULL && listener->done != NULL)
		listener->done(&ending, arg);
}

static void PRINTF_LIKE(3, 4)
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

/* Ends the call if its workspace has gone, or if the name now stands for something else. */
static struct workspace *
reach_workspace(struct call *call)
{
	const struct gate_case *subject = &call->subject;
	struct workspace *workspace = registry_find(call->hub->registry, subject->workspace);

	if (workspace != NULL && workspace->checks_facts == subject->facts_checked &&
	    (workspace->root == subject->root || text_equal(workspace->root, subject->root)))
		return workspace;
	refuse(call, ERR_UNREACHABLE, "the workspace \"%s\" was closed; the call was not sent",
	    subject->workspace);
	return NULL;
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

static void
take_answer(struct call *call, json_t *result)
{
	if (!search_filter_applies(&call->subject)) {
		finish(call, OUTCOME_DONE, result, NULL);
	} else if (search_filter_take(
		       &call->search, call->hub, &call->subject, &call->ruling, result)) {
		json_t *filtered = json_incref(call->search.result);
		finish(call, OUTCOME_DONE, filtered, NULL);
		json_decref(filtered);
	} else {
		forward(call);
	}
}

static void
on_forwarded(const struct forward_reply *reply, void *arg)
{
	struct call *call = arg;

	call->forward = NULL;
	if (reply->ending == FORWARD_WRONG_FACTS)
		correct_facts(call, json_object_get(reply->body, "facts"));
	else if (reply->ending == FORWARD_ANSWERED)
		take_answer(call, json_object_get(reply->body, "result"));
	else if (reply->ending == FORWARD_FAILED)
		finish(call, OUTCOME_DONE, NULL, &reply->error);
	else
		finish(call, reply->ending == FORWARD_NOT_SENT ? OUTCOME_NOT_SENT : OUTCOME_UNKNOWN,
		    NULL, &reply->error);
}

static json_t *
message_for(const struct call *call, const struct workspace *workspace)
{
	const struct gate_case *subject = &call->subject;

	return forward_message(workspace, subject->who.name, subject->tool_name, subject->arguments,
	    call->ruling.judgement.facts);
}

static void
on_run_done(const struct forward_reply *reply, void *arg)
{
	struct call *call = arg;

	call->run = NULL;
	if (reply->ending == FORWARD_WRONG_FACTS) {
		judge(call);
	} else if (call->state == CALL_FORWARDED) {
		on_forwarded(reply, call);
	} else if (reply->ending == FORWARD_ANSWERED) {
		call->inspected = true;
		judge(call);
	} else {
		finish(call, OUTCOME_NOT_SENT, NULL, &reply->error);
	}
}

static void
on_run_held(const json_t *approval, void *arg)
{
	const struct call *call = arg;

	if (call->listener->held != NULL)
		call->listener->held(approval, call->arg);
}

static void
on_run_progress(json_t *report, void *arg)
{
	const struct call *call = arg;

	if (call->listener->progress != NULL)
		call->listener->progress(report, call->arg);
}

static void
run_servers(struct call *call, const struct workspace *workspace, enum server_task task)
{
	static const struct server_listener listener = { on_run_done, on_run_held,
		on_run_progress };
	const struct gate_case *subject = &call->subject;

	call->state = task == SERVERS_PREPARE ? CALL_INSPECTING : CALL_FORWARDED;
	call->run = server_run_start(call->hub,
	    &(struct server_request){
		task, &subject->who, workspace, subject->tool_name, subject->arguments },
	    &listener, call);
}

static void
forward(struct call *call)
{
	const struct gate_case *subject = &call->subject;

	if (subject->foreign) {
		call->state = CALL_FORWARDED;
		call->listener->send(call->arg);
		return;
	}
	if (subject->workspace == NULL) {
		json_t *result = request_list_workspaces(call->hub, &subject->who);
		finish(call, OUTCOME_DONE, result, NULL);
		json_decref(result);
		return;
	}
	const struct workspace *workspace = reach_workspace(call);
	if (workspace == NULL)
		return;
	if (workspace->checks_facts &&
	    (is_server_tool(subject->tool_name) ||
		text_equal(subject->tool_name, "workspace_tools"))) {
		run_servers(call, workspace, subject->tool == NULL ? SERVERS_CALL : SERVERS_LIST);
		return;
	}
	double own_wait_s =
	    json_number_value(tool_argument(subject->tool, subject->arguments, PARAM_SECONDS));
	call->state = CALL_FORWARDED;
	call->forward =
	    forward_start(call->hub, workspace, LINK_EXECUTE, message_for(call, workspace),
		call->hub->options->call_timeout_s + own_wait_s, on_forwarded, call);
}

/*
 * A tool's own failure goes to the operator, not to the caller, since it may quote a file that the
 * caller may not read. Only a terminal that does not exist is not worth a question.
 */
static void
on_inspected(const struct forward_reply *reply, void *arg)
{
	struct call *call = arg;

	call->forward = NULL;
	if (reply->ending == FORWARD_WRONG_FACTS) {
		correct_facts(call, json_object_get(reply->body, "facts"));
		return;
	}
	bool answered = reply->ending == FORWARD_ANSWERED;
	if (!answered && call->ruling.judgement.verdict != VERDICT_DENY &&
	    (reply->ending != FORWARD_FAILED ||
		tool_param(call->subject.tool, PARAM_TERMINAL) != NULL)) {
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
inspect(struct call *call)
{
	const struct workspace *workspace = reach_workspace(call);
	double timeout_s = call->hub->options->call_timeout_s;

	if (workspace == NULL)
		return;
	/* So that nobody is asked about a tool that does not exist. */
	if (is_server_tool(call->subject.tool_name) &&
	    call->ruling.judgement.verdict != VERDICT_DENY) {
		run_servers(call, workspace, SERVERS_PREPARE);
		return;
	}
	json_t *message = message_for(call, workspace);
	json_object_set_new(
	    message, "preview", json_boolean(call->ruling.judgement.verdict == VERDICT_CONFIRM));
	call->state = CALL_INSPECTING;
	call->forward = forward_start(call->hub, workspace, LINK_INSPECT, message,
	    timeout_s < INSPECT_TIMEOUT_S ? timeout_s : INSPECT_TIMEOUT_S, on_inspected, call);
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
tell_held(const struct call *call)
{
	if (call->listener->held != NULL)
		call->listener->held(approval_card(call->approval), call->arg);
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
		&call->ruling.judgement, json_dumpb(subject->arguments, NULL, 0, JSON_COMPACT) };

	call->approval = approval_ask(call->hub, &question,
	    record_card(subject, &call->ruling.judgement, call->preview), on_answered, call, &err);
	if (call->approval == NULL) {
		finish(call, OUTCOME_NOT_SENT, NULL, &err);
		return;
	}
	call->state = CALL_HELD;
	tell_held(call);
}

static void
on_chat_done(const struct forward_reply *reply, void *arg)
{
	((struct call *)arg)->chat = NULL;
	on_forwarded(reply, arg);
}

static void
delegate(struct call *call)
{
	static const struct chat_tool_listener listener = { on_chat_done, on_run_progress };
	struct gate_case *subject = &call->subject;
	struct error err;

	if (reach_workspace(call) == NULL)
		return;
	call->state = CALL_FORWARDED;
	call->chat = chat_tool_start(call->hub, &subject->who, subject->workspace,
	    subject->arguments, &listener, call, &err);
	if (call->chat == NULL)
		finish(call, OUTCOME_NOT_SENT, NULL, &err);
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
	else if (call->next == STEP_INSPECT)
		inspect(call);
	else if (call->next == STEP_ASK)
		ask(call);
	else if (text_equal(call->subject.tool_name, CHAT_TOOL))
		delegate(call);
	else
		forward(call);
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
		tell_held(call);
}

void
call_park(struct call *call)
{
	/* It waits for a server's start, and that is the call which a retry will take over. */
	if (call->run != NULL) {
		server_run_cancel(call->run, true);
		call->run = NULL;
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
	bool sent = (forward_cancel(call->forward) && call->state == CALL_FORWARDED) ||
	    server_run_cancel(call->run, false);
	call->forward = NULL;
	call->run = NULL;
	sent |= call->chat != NULL || (call->subject.foreign && call->state == CALL_FORWARDED);
	error_set(&err, ERR_FAILED, "the caller stopped waiting");
	call_report(call, sent ? OUTCOME_UNKNOWN : OUTCOME_NOT_SENT, &err);
}

const json_t *
call_approval(const struct call *call)
{
	return call->approval != NULL ? approval_card(call->approval)
				      : server_run_approval(call->run);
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
		if ((call->state == CALL_HELD || call->state == CALL_ANSWERED) &&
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
		refuse(call, code, "%s while the call waited for approval; it did not run", cause);
}
