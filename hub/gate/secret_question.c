#include "hub/gate/secret_question.h"

#include "hub/core/events.h"
#include "hub/gate/call_state.h"
#include "hub/grants/grants.h"
#include "lib/text.h"
#include "policy/readers.h"
#include "protocol/facts.h"

static bool
only_reads(const struct call_input *input)
{
	const struct policy_question question = call_input_question(input);

	return readers_cover(&question);
}

void
secret_question_add(struct hub *hub, const struct call_input *input, struct decision *decision)
{
	struct judgement *judgement = &decision->judgement;
	const char *file = json_get_text(input->facts, FACT_SECRET_FILE);

	if (judgement->verdict == VERDICT_DENY || !judgement->contained || !input->facts_checked ||
	    input->who.mode == MODE_BYPASS || call_input_command(input) == NULL ||
	    only_reads(input) || grants_cover_secrets(hub, input))
		return;
	json_object_set_new(judgement->facts, FACT_SECRET_FILE, json_text(file));
	if (file == NULL)
		return;
	bool asked = judgement->verdict == VERDICT_CONFIRM;
	char *reason =
	    xasprintf("%s%sthis workspace has a secret file, %s, which its commands can read",
		asked ? judgement->reason : "", asked ? "; and " : "", file);

	free(judgement->reason);
	judgement->reason = reason;
	judgement->verdict = VERDICT_CONFIRM;
	decision->asks_about_secrets = true;
	decision->asks_only_about_secrets = !asked;
}

static bool
share_the_answer(const struct call_input *a, const struct call_input *b)
{
	return text_equal(a->workspace, b->workspace) &&
	    (text_equal(a->who.name, b->who.name) ||
		(caller_is_the_user(a->who.name) && caller_is_the_user(b->who.name)));
}

json_t *
secret_question_find_open(const struct call *call)
{
	const struct call *other;

	if (!call->decision.asks_only_about_secrets)
		return NULL;
	LIST_FOREACH(other, &call->hub->calls, link)
		if (other->approval != NULL && other->decision.asks_only_about_secrets &&
		    share_the_answer(&other->input, &call->input))
			return approval_card(other->approval);
	return NULL;
}

/* As when another call's card asked this beside a question of its own. */
static bool
asks_in_vain(struct call *call, const json_t *ended)
{
	return call->approval != NULL && approval_card(call->approval) != ended &&
	    call->listener != NULL && call->decision.asks_only_about_secrets &&
	    grants_cover_secrets(call->hub, &call->input);
}

/* No listener runs in here, so no call ends meanwhile. */
static void
on_approval_ended(const struct hub_event *event, void *arg)
{
	struct hub *hub = arg;
	struct call *call;

	if (json_get_text(event->data, "secret_file") == NULL)
		return;
	LIST_FOREACH(call, &hub->calls, link) {
		if (call->joined == event->data) {
			call_leave_joined(call, event->change, event->reason);
		} else if (text_equal(event->change, "approved") &&
		    asks_in_vain(call, event->data)) {
			struct approval *approval = call->approval;

			call->approval = NULL;
			approval_withdraw(approval);
			call_decide(call);
		}
	}
}

void
secret_questions_start(struct hub *hub)
{
	events_subscribe(hub, EVENT_APPROVAL_ENDED, on_approval_ended, hub);
}
