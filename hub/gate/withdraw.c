/* Ending the calls that wait, when their token, their workspace or the policy no longer stands. */
#include "hub/audit/log.h"
#include "hub/auth/tokens.h"
#include "hub/core/events.h"
#include "hub/gate/call_state.h"
#include "hub/gate/record.h"
#include "lib/loop.h"
#include "lib/text.h"

/* A revoked caller loses all that is not yet sent; otherwise only what waits for approval ends. */
static bool
is_withdrawn_by(const struct call *call, const struct hub_event *event)
{
	if (event->kind == EVENT_CALLER_REVOKED)
		return call->state != CALL_RUNNING && text_equal(event->name, call->input.who.name);
	/* Between two pauses too: its yes would otherwise wait for the workspace's next agent. */
	if (event->kind == EVENT_WORKSPACE_REMOVED && call_input_awaits_client(&call->input))
		return text_equal(event->name, call->input.workspace);
	return (call->state == CALL_HELD || call->state == CALL_ANSWERED ||
		   call->state == CALL_PAUSED) &&
	    (event->kind == EVENT_HUB_STOPPING || text_equal(event->name, call->input.workspace));
}

static struct call *
find_withdrawn(const struct hub *hub, const struct hub_event *event)
{
	struct call *call;

	LIST_FOREACH(call, &hub->calls, link)
		if (is_withdrawn_by(call, event))
			break;
	return call;
}

static void
mark_revoked(struct hub *hub, const char *name)
{
	struct call *call;

	LIST_FOREACH(call, &hub->calls, link)
		call->revoked |= text_equal(name, call->input.who.name);
}

/* The search starts afresh each time, as a listener may end other calls. */
static void
on_event(const struct hub_event *event, void *hub)
{
	enum error_code code = ERR_BUSY;
	const char *cause = "the hub is stopping";

	if (event->kind == EVENT_CALLER_REVOKED) {
		code = ERR_UNAUTHORIZED;
		cause = TOKEN_REVOKED;
		mark_revoked(hub, event->name);
	} else if (event->kind == EVENT_WORKSPACE_REMOVED) {
		code = ERR_UNREACHABLE;
		cause = "the workspace was closed";
	}
	for (struct call *call; (call = find_withdrawn(hub, event)) != NULL;)
		call_refuse(call, code, "%s while the call waited; it did not run", cause);
}

/* A denial on a guess is checked first, unless nobody waits to hear of it. */
static void
withdraw_if_denied(struct call *call)
{
	struct decision now = { 0 };

	decision_make(call->hub, &call->input, &now);
	if (now.judgement.verdict != VERDICT_DENY) {
		judgement_clear(&now.judgement);
		return;
	}
	approval_withdraw(call->approval);
	call->approval = NULL;
	judgement_clear(&call->decision.judgement);
	call->decision = now;
	if (call->listener == NULL) {
		record_decision(call->entry, &call->input, &call->decision);
		call_refuse_by_policy(call);
		return;
	}
	if (call->timer != NULL)
		timer_stop(call->timer);
	audit_cancel(call->write);
	call->inspected = false;
	call_decide(call);
}

/* No listener runs in here, so no other call ends meanwhile. */
static void
on_reloaded(const struct hub_event *event UNUSED, void *arg)
{
	struct hub *hub = arg;

	for (struct call *call = LIST_FIRST(&hub->calls), *next; call != NULL; call = next) {
		next = LIST_NEXT(call, link);
		if (call_is_asking(call) ||
		    (call->state == CALL_ANSWERED && call->answer != ANSWER_DENY))
			withdraw_if_denied(call);
	}
}

void
withdrawals_start(struct hub *hub)
{
	events_subscribe(hub, EVENT_CALLER_REVOKED | EVENT_WORKSPACE_REMOVED | EVENT_HUB_STOPPING,
	    on_event, hub);
	events_subscribe(hub, EVENT_POLICY_RELOADED, on_reloaded, hub);
}
