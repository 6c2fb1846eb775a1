#include "hub/gate/client_call.h"

#include "hub/audit/log.h"
#include "hub/gate/call_state.h"
#include "hub/gate/record.h"
#include "hub/workspace/agent_request.h"

void
call_pause(struct call *call)
{
	if (call->hub->stopping) {
		call_refuse(call, ERR_BUSY, "the hub is stopping; the call did not run");
		return;
	}
	call->state = CALL_PAUSED;
	call->listener->paused(call->arg);
}

enum call_phase
call_phase(const struct call *call)
{
	if (call->state == CALL_PAUSED)
		return call->next == call_ask ? PHASE_WILL_ASK : PHASE_CLEARED;
	if (call->state == CALL_HELD)
		return PHASE_HELD;
	return call->state == CALL_RUNNING ? PHASE_RUNNING : PHASE_BUSY;
}

bool
call_runs_contained(const struct call *call)
{
	return call->state == CALL_RUNNING && call->decision.judgement.contained;
}

long long
call_id(const struct call *call)
{
	return call->execution.id;
}

void
call_resume(struct call *call)
{
	if (call->next == call_ask) {
		call_ask(call);
		return;
	}
	/* Time has passed, so a new question needs a new look. */
	call->inspected = false;
	call->corrections = 0;
	call_decide(call);
}

void
call_set_session(struct call *call, const char *session)
{
	struct caller *who = &call->input.who;

	snprintf(who->session, sizeof(who->session), "%s", session);
	json_object_set_new(call->entry, "session", json_text(session));
	if (call->approval != NULL)
		json_object_set_new(approval_card(call->approval), "session", json_text(session));
	audit_update(call->hub->audit, call->entry);
}

void
call_leave_unattended(struct call *call)
{
	call->is_unattended = true;
	approval_set_parked(call->approval, true);
}

void
call_attend(struct call *call, const char *session)
{
	call->is_unattended = false;
	approval_set_parked(call->approval, false);
	json_object_del(call->entry, "error");
	call_set_session(call, session);
}

void
call_set_channel(struct call *call, const char *channel)
{
	snprintf(
	    call->input.channel, sizeof(call->input.channel), "%s", channel != NULL ? channel : "");
}

static void
end_quietly(struct call *call, const struct call_reply *reply)
{
	static const struct call_listener nobody = { 0 };

	call->listener = &nobody;
	call_finish(call, reply);
}

void
call_hand_over(struct call *call)
{
	end_quietly(call, &(struct call_reply){ OUTCOME_DONE });
}

void
call_end_unwrapped(struct call *call, json_t *exit_code)
{
	json_t *result = json_build("{s:O*}", "exit_code", exit_code);

	json_object_set_new(call->entry, "contained", json_integer(0));
	record_text(call->entry, "error",
	    "the client ran the command without `signalbox exec`, and so outside the sandbox");
	end_quietly(call, &(struct call_reply){ OUTCOME_DONE, .result = result });
	json_decref(result);
}

void
call_let_run(struct call *call)
{
	bool sent = agent_request_leave(call->execution.request);
	struct error err;

	call->execution.request = NULL;
	error_set(&err, ERR_OUTCOME_UNKNOWN, "the hub stopped, and %s",
	    sent ? "left the command running" : "the command did not run");
	end_quietly(call, &(struct call_reply){ sent ? OUTCOME_UNKNOWN : OUTCOME_NOT_SENT, &err });
}
