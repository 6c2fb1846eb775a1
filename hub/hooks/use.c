#include "hub/hooks/use.h"

#include "hub/core/watchers.h"
#include "hub/gate/approvals.h"
#include "hub/gate/client_call.h"
#include "hub/hooks/ticket.h"
#include "lib/loop.h"
#include "lib/text.h"

#define KEEP_ALIVE_S 30
#define MAX_WAITERS 8
/* Of the hub's calls under way, those that may belong to parked uses. */
#define MAX_PARKED_CALLS (HOOKS_MAX_CALLS + 256)
#define MAX_NAMED_APPROVALS 8

struct waiter {
	LIST_ENTRY(waiter) link;
	struct use *use;
	struct http_request *http;
};

void
use_wake(struct use *use)
{
	timer_start(use->step, 0);
}

void
use_end(struct use *use, const char *cause)
{
	for (size_t i = 0; i < use->count; i++) {
		call_cancel_because(use->calls[i].call, cause);
		free(use->calls[i].subject);
	}
	TAILQ_REMOVE(&use->hub->hooks->uses, use, link);
	timer_free(use->step);
	timer_free(use->expiry);
	json_decref(use->ending);
	free(use->calls);
	free(use->workspace);
	free(use);
}

static bool
is_running(const struct use *use)
{
	return use->calls[0].call != NULL && call_phase(use->calls[0].call) == PHASE_RUNNING;
}

/* The agent sees a command's channel close, and its exit code is still to be recorded. */
static void
on_hangup(void *arg)
{
	struct waiter *waiter = arg;
	struct use *use = waiter->use;

	LIST_REMOVE(waiter, link);
	free(waiter);
	if (LIST_EMPTY(&use->waiters) && !is_running(use))
		use_end(use, "the caller stopped waiting");
}

void
use_add_waiter(struct use *use, struct http_request *http)
{
	struct waiter *waiter = xmalloc(sizeof(*waiter));

	*waiter = (struct waiter){ .use = use, .http = http };
	LIST_INSERT_HEAD(&use->waiters, waiter, link);
	http_on_hangup(http, on_hangup, waiter);
	if (use->state != USE_REDEEMED)
		return;
	http_stream_start(http);
	http_stream_keep_alive(http, KEEP_ALIVE_S);
}

static void
answer(struct use *use, json_t *body_take)
{
	struct error err;
	int status = json_to_error(body_take, &err) ? error_code_status(err.code) : 200;

	for (struct waiter *waiter = LIST_FIRST(&use->waiters), *next; waiter != NULL;
	     waiter = next) {
		next = LIST_NEXT(waiter, link);
		if (use->state == USE_REDEEMED) {
			http_stream_event(waiter->http, LINK_EVENT_ANSWER, body_take);
			http_stream_end(waiter->http);
		} else {
			http_reply_json(waiter->http, status, json_incref(body_take));
		}
		free(waiter);
	}
	LIST_INIT(&use->waiters);
	json_decref(body_take);
}

void
use_let_run(struct use *use)
{
	struct error err;

	if (!is_running(use))
		return;
	call_let_run(use->calls[0].call);
	use->calls[0].call = NULL;
	error_set(&err, ERR_OUTCOME_UNKNOWN,
	    "the hub has stopped; a command that has begun goes on, but its end is not recorded");
	use->ending = json_from_error(&err);
	use_wake(use);
}

static void
on_done(const struct call_reply *reply, void *arg)
{
	struct use_call *part = arg;
	struct use *use = part->use;
	struct error err;

	part->call = NULL;
	use_wake(use);
	/* The operator's no matters more than what it has overruled. */
	if (use->ending != NULL && (use->is_declined || !reply->declined))
		return;
	json_decref(use->ending);
	use->is_declined = reply->declined;
	if (reply->error == NULL) {
		use->ending = json_build("{s:O}", "result", reply->result);
		return;
	}
	err = *reply->error;
	if (use->count > 1)
		error_set(&err, err.code, "no part of this was done, because of %s: %s",
		    part->subject, err.message);
	use->ending = json_from_error(&err);
}

static void
on_paused(void *part)
{
	use_wake(((struct use_call *)part)->use);
}

static void
tell_exec(const struct use *use, const json_t *approval)
{
	const struct waiter *exec = LIST_FIRST(&use->waiters);

	if (use->state != USE_REDEEMED || exec == NULL || approval == NULL)
		return;
	const char *id = json_get_text(approval, "id"), *host = json_get_text(approval, "host");
	char *shown = text_escaped(host != NULL ? host : "", KIB(1));
	json_t *event = json_build("{s:s, s:o}", "id", id, "message",
	    xcheck(json_sprintf("the %s%s needs approval: signalbox approve %s",
		host != NULL ? "connection to " : "command", shown, id)));

	http_stream_event(exec->http, LINK_EVENT_HELD, event);
	json_decref(event);
	free(shown);
}

static void
on_held(const json_t *approval, void *part)
{
	struct use *use = ((struct use_call *)part)->use;

	use->is_stale |= use->count > 1;
	tell_exec(use, approval);
	use_wake(use);
}

static void
on_connection_held(const json_t *approval, void *part)
{
	tell_exec(((struct use_call *)part)->use, approval);
}

static json_t *
pending_answer(const struct use *use)
{
	const json_t *first = NULL;
	struct buf ids = { 0 };
	size_t others = 0;

	for (size_t i = 0; i < use->count; i++) {
		const json_t *card = call_approval(use->calls[i].call);

		if (first == NULL)
			first = card;
		else if (card != NULL && others++ < MAX_NAMED_APPROVALS)
			buf_printf(&ids, " %s", json_get_text(card, "id"));
	}
	char *sentence = approval_pending_sentence(first);
	struct error err;

	error_set(&err, ERR_DENIED, "%s", sentence);
	if (others > 0)
		error_set(&err, ERR_DENIED,
		    "%s It also needs %zu more approval%s, which `signalbox approvals` lists:%s%s",
		    sentence, others, text_plural((long long)others), ids.data,
		    others > MAX_NAMED_APPROVALS ? " …" : "");
	json_t *body = json_from_error(&err);

	json_object_set_new(body, "pending", json_true());
	free(sentence);
	buf_free(&ids);
	return body;
}

/* The newest stay. */
static void
limit_parked(struct hooks *hooks)
{
	size_t parked = 0;
	struct use *use, *next;

	TAILQ_FOREACH(use, &hooks->uses, link)
		parked += use->state == USE_PARKED ? use->count : 0;
	for (use = TAILQ_FIRST(&hooks->uses); use != NULL && parked > MAX_PARKED_CALLS;
	     use = next) {
		next = TAILQ_NEXT(use, link);
		if (use->state == USE_PARKED) {
			parked -= use->count;
			use_end(use, "too many calls waited for a retry, and this was the oldest");
		}
	}
}

static void
park(struct use *use)
{
	answer(use, pending_answer(use));
	use->state = USE_PARKED;
	for (size_t i = 0; i < use->count; i++) {
		call_set_channel(use->calls[i].call, NULL);
		call_leave_unattended(use->calls[i].call);
	}
	limit_parked(use->hub->hooks);
}

static void
resume(struct use *use, enum call_phase phase)
{
	for (size_t i = 0; i < use->count && use->ending == NULL; i++)
		if (call_phase(use->calls[i].call) == phase)
			call_resume(use->calls[i].call);
}

/* All its questions appear together, or none does. The gate words the limit for a single one. */
static void
ask(struct use *use, size_t questions)
{
	size_t room = approvals_room(use->hub, use->who.name);
	struct error err;

	if (questions == 1 || questions <= room) {
		resume(use, PHASE_WILL_ASK);
		return;
	}
	error_set(&err, ERR_BUSY,
	    "%zu parts of this need approval, and only %zu more questions can be pending; no part was done, so split it into smaller ones",
	    questions, room);
	answer(use, json_from_error(&err));
	use_end(use, err.message);
}

static void
allow(struct use *use)
{
	allowed_add(&use->hub->hooks->allowed, &use->key,
	    use->is_command ? call_id(use->calls[0].call) : 0, use->wraps);
	if (use->wraps)
		ticket_issue(use);
	answer(use,
	    json_build("{s:o, s:s*}", "workspace", json_text(use->workspace), "ticket",
		use->wraps ? use->ticket : NULL));
	if (use->wraps)
		return;
	for (size_t i = 0; i < use->count; i++) {
		call_hand_over(use->calls[i].call);
		use->calls[i].call = NULL;
	}
	use_end(use, NULL);
}

static void
conclude(struct use *use)
{
	static const char cause[] = "another part of the same change was refused";

	if (use->state != USE_PARKED || !use->is_declined) {
		answer(use, json_incref(use->ending));
		use_end(use, cause);
		return;
	}
	for (size_t i = 0; i < use->count; i++) {
		call_cancel_because(use->calls[i].call, cause);
		use->calls[i].call = NULL;
	}
}

static void
on_step(void *arg)
{
	struct use *use = arg;
	size_t in[PHASE_COUNT] = { 0 };

	for (size_t i = 0; i < use->count; i++)
		if (use->calls[i].call != NULL)
			in[call_phase(use->calls[i].call)]++;
	if (use->state == USE_PARKED && (use->ending != NULL || in[PHASE_CLEARED] == use->count))
		timer_start(use->expiry, use->hub->options->confirm_timeout_s);
	if (use->ending != NULL) {
		conclude(use);
	} else if (in[PHASE_BUSY] + in[PHASE_RUNNING] > 0 || use->state == USE_TICKETED) {
		return;
	} else if (in[PHASE_WILL_ASK] > 0) {
		ask(use, in[PHASE_WILL_ASK]);
	} else if (in[PHASE_HELD] > 0) {
		if (use->state != USE_PARKED && !watchers_show(use->hub, use->workspace))
			park(use);
	} else if (use->state == USE_WAITING && use->is_stale) {
		use->is_stale = false;
		resume(use, PHASE_CLEARED);
	} else if (use->state == USE_WAITING) {
		allow(use);
	}
}

static void
on_expiry(void *arg)
{
	struct use *use = arg;

	use_end(use,
	    use->state == USE_TICKETED
		? "the client never gave the command to `signalbox exec`, as when its own question is answered with no"
		: "the caller did not come back for the answer");
}

static char *
subject_of(const struct call_request *call)
{
	const char *path = json_get_text(call->arguments, "path");

	if (path == NULL)
		path = json_string_value(call->connecting);
	return text_escaped(path != NULL ? path : call->tool, 300);
}

static struct use *
use_new(struct hub *hub, const struct use_request *request, struct error *err)
{
	static const struct call_listener listener = { on_done, on_held,
		.connection_held = on_connection_held, .paused = on_paused };
	size_t count = json_array_size(request->calls);
	struct call_request first = request_call(request, 0);
	const char *command = json_get_text(first.arguments, "command");
	struct use *use = xmalloc(sizeof(*use));

	*use = (struct use){
		.hub = hub,
		.who = request->who,
		.workspace = xstrdup(request->workspace),
		.key = request->key,
		.content = request->content,
		.is_command = text_equal(first.tool, "agent_execute_command"),
		.wraps = request->wraps,
		.calls = xcalloc(count, sizeof(*use->calls)),
		.count = count,
		.step = timer_new(hub->base, on_step, use),
		.expiry = timer_new(hub->base, on_expiry, use),
	};
	TAILQ_INSERT_TAIL(&hub->hooks->uses, use, link);
	if (request->wraps && command != NULL)
		use->command = secret_digest(command);
	for (size_t i = 0; i < count; i++) {
		struct call_request call = request_call(request, i);
		struct use_call *part = &use->calls[i];

		*part = (struct use_call){ .use = use, .subject = subject_of(&call) };
		part->call = call_start(hub, &call, &listener, part, err);
		if (part->call == NULL) {
			use_end(use, "another part of the same change was not valid");
			return NULL;
		}
	}
	return use;
}

/* Some clients load another's settings too, and so run two hooks for one use. */
static bool
is_twin(const struct use *use, const struct use_request *request)
{
	const struct waiter *waiter;
	size_t waiters = 0;

	LIST_FOREACH(waiter, &use->waiters, link)
		waiters++;
	return use->state == USE_WAITING && request->key.text[0] != '\0' &&
	    text_equal(use->key.text, request->key.text) && waiters < MAX_WAITERS;
}

static struct use *
find_repeated(const struct hooks *hooks, const struct use_request *request)
{
	struct use *use;

	TAILQ_FOREACH(use, &hooks->uses, link)
		if (text_equal(use->content.text, request->content.text) &&
		    (use->state == USE_PARKED || is_twin(use, request)))
			break;
	return use;
}

static void
take_up(struct use *use, const struct use_request *request)
{
	use->state = USE_WAITING;
	use->who = request->who;
	use->key = request->key;
	use->is_stale = true;
	timer_stop(use->expiry);
	for (size_t i = 0; i < use->count; i++)
		if (use->calls[i].call != NULL)
			call_attend(use->calls[i].call, use->who.session);
	use_wake(use);
}

int
use_start(struct hub *hub, const struct use_request *request, struct http_request *http,
    struct error *err)
{
	struct use *use = find_repeated(hub->hooks, request);

	if (use == NULL && (use = use_new(hub, request, err)) == NULL)
		return -1;
	if (use->state == USE_PARKED)
		take_up(use, request);
	use_add_waiter(use, http);
	return 0;
}
