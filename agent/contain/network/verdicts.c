#include "agent/contain/network/verdicts.h"

#include <math.h>

#include "lib/clock.h"
#include "lib/text.h"

#define MAX_HOSTS 1024
#define MAX_OPEN_QUESTIONS 32

/* How long an answer holds that no person gave: a rule or a grant may change, and a hub return. */
#define RULE_HOLDS_S 10
#define FAILURE_HOLDS_S 1

struct verdict {
	TAILQ_ENTRY(verdict) link;
	LIST_HEAD(, verdict_wait) waits;
	struct verdicts *verdicts;
	char *host;
	void *question; /* while the gate has it */
	bool was_held;
	char *refusal;
	double holds_until_s;
};

struct verdicts {
	TAILQ_HEAD(, verdict) hosts; /* the oldest first */
	size_t count, open_count, held_count;
	const struct connection_gate *gate;
	void *gate_arg;
	struct refusals *refusals; /* NULL once it is closed */
	json_t *origin;
	char *command;
	void (*held_changed)(void *arg, bool held);
	void *held_arg;
};

struct verdicts *
verdicts_new(const struct connection_gate *gate, void *gate_arg, struct refusals *refusals)
{
	struct verdicts *verdicts = xmalloc(sizeof(*verdicts));

	*verdicts = (struct verdicts){ .gate = gate, .gate_arg = gate_arg, .refusals = refusals };
	TAILQ_INIT(&verdicts->hosts);
	return verdicts;
}

static void
forget(struct verdict *verdict)
{
	TAILQ_REMOVE(&verdict->verdicts->hosts, verdict, link);
	verdict->verdicts->count--;
	free(verdict->host);
	free(verdict->refusal);
	free(verdict);
}

/* Those that hold no longer than that. */
static void
forget_answers(struct verdicts *verdicts, double until_s)
{
	for (struct verdict *verdict = TAILQ_FIRST(&verdicts->hosts), *next; verdict != NULL;
	     verdict = next) {
		next = TAILQ_NEXT(verdict, link);
		if (verdict->question == NULL && verdict->holds_until_s <= until_s)
			forget(verdict);
	}
}

static void
refuse(struct verdicts *verdicts, const char *host, struct verdict_wait *wait, const char *refusal)
{
	if (verdicts->refusals != NULL)
		refusals_add(
		    verdicts->refusals, REFUSAL_DENIED, "connecting to %s (%s)", host, refusal);
	wait->done(wait->arg, refusal);
}

static void
settle(struct verdict *verdict, char *refusal_take, double holds_s)
{
	struct verdicts *verdicts = verdict->verdicts;
	struct verdict_wait *wait;

	verdict->question = NULL;
	verdict->refusal = refusal_take;
	verdict->holds_until_s = clock_steady_s() + holds_s;
	verdicts->open_count--;
	if (refusal_take != NULL && verdicts->refusals != NULL)
		refusals_add(verdicts->refusals, REFUSAL_DENIED, "connecting to %s (%s)",
		    verdict->host, refusal_take);
	if (verdict->was_held && --verdicts->held_count == 0 && verdicts->held_changed != NULL)
		verdicts->held_changed(verdicts->held_arg, false);
	while ((wait = LIST_FIRST(&verdict->waits)) != NULL) {
		verdict_wait_cancel(wait);
		wait->done(wait->arg, verdict->refusal);
	}
}

static void
on_done(void *arg, const struct error *refusal)
{
	struct verdict *verdict = arg;

	if (refusal != NULL && refusal->code != ERR_DENIED)
		settle(verdict, xstrdup(refusal->message), FAILURE_HOLDS_S);
	else
		settle(verdict, refusal != NULL ? xstrdup(refusal->message) : NULL,
		    verdict->was_held ? INFINITY : RULE_HOLDS_S);
}

static void
on_held(void *arg)
{
	struct verdict *verdict = arg;
	struct verdicts *verdicts = verdict->verdicts;

	if (verdict->was_held)
		return;
	verdict->was_held = true;
	if (verdicts->held_count++ == 0 && verdicts->held_changed != NULL)
		verdicts->held_changed(verdicts->held_arg, true);
	for (struct verdict_wait *wait = LIST_FIRST(&verdict->waits), *next; wait != NULL;
	     wait = next) {
		next = LIST_NEXT(wait, link);
		if (wait->held != NULL)
			wait->held(wait->arg);
	}
}

static struct verdict *
find(const struct verdicts *verdicts, const char *host)
{
	double now_s = clock_steady_s();
	struct verdict *verdict;

	TAILQ_FOREACH(verdict, &verdicts->hosts, link)
		if ((verdict->question != NULL || verdict->holds_until_s > now_s) &&
		    text_equal(verdict->host, host))
			return verdict;
	return NULL;
}

/* NULL if there is no room. */
static struct verdict *
ask(struct verdicts *verdicts, const char *host)
{
	forget_answers(verdicts, clock_steady_s());
	if (verdicts->count == MAX_HOSTS || verdicts->open_count == MAX_OPEN_QUESTIONS)
		return NULL;
	struct verdict *verdict = xmalloc(sizeof(*verdict));

	*verdict = (struct verdict){ .verdicts = verdicts, .host = xstrdup(host) };
	TAILQ_INSERT_TAIL(&verdicts->hosts, verdict, link);
	verdicts->count++;
	verdicts->open_count++;
	verdict->question = verdicts->gate->ask(verdicts->gate_arg,
	    &(struct connection_question){
		host, verdicts->command, verdicts->origin, on_held, on_done, verdict });
	return verdict;
}

void
verdicts_await(struct verdicts *verdicts, const char *host, struct verdict_wait *wait)
{
	struct verdict *verdict = find(verdicts, host);

	if (verdict == NULL && verdicts->refusals != NULL)
		verdict = ask(verdicts, host);
	if (verdict == NULL) {
		refuse(
		    verdicts, host, wait, "a command may wait for 32 hosts at once, and use 1,024");
	} else if (verdict->question != NULL) {
		LIST_INSERT_HEAD(&verdict->waits, wait, link);
		wait->waits = true;
		if (verdict->was_held && wait->held != NULL)
			wait->held(wait->arg);
	} else if (verdict->refusal != NULL) {
		refuse(verdicts, host, wait, verdict->refusal);
	} else {
		wait->done(wait->arg, NULL);
	}
}

void
verdict_wait_cancel(struct verdict_wait *wait)
{
	if (wait->waits)
		LIST_REMOVE(wait, link);
	wait->waits = false;
}

void
verdicts_set_origin(struct verdicts *verdicts, const json_t *origin, const char *command)
{
	forget_answers(verdicts, INFINITY);
	json_decref(verdicts->origin);
	free(verdicts->command);
	verdicts->origin = json_deep_copy(origin);
	verdicts->command = xstrdup(command);
}

void
verdicts_on_held(struct verdicts *verdicts, void (*changed)(void *arg, bool held), void *arg)
{
	verdicts->held_changed = changed;
	verdicts->held_arg = arg;
}

void
verdicts_note_unanswered(struct verdicts *verdicts)
{
	const struct verdict *verdict;

	TAILQ_FOREACH(verdict, &verdicts->hosts, link)
		if (verdict->question != NULL && verdict->was_held)
			refusals_add(verdicts->refusals, REFUSAL_DENIED,
			    "connecting to %s (the user has not answered)", verdict->host);
}

void
verdicts_note_failure(struct verdicts *verdicts, const char *host, const char *cause)
{
	if (verdicts->refusals != NULL)
		refusals_add(verdicts->refusals, REFUSAL_UNREACHED, "%s: %s", host, cause);
}

void
verdicts_close(struct verdicts *verdicts)
{
	struct verdict *verdict;

	verdicts->refusals = NULL;
	verdicts->held_changed = NULL;
	TAILQ_FOREACH(verdict, &verdicts->hosts, link) {
		if (verdict->question != NULL) {
			verdicts->gate->cancel(verdict->question);
			settle(verdict, xstrdup("the command has ended"), INFINITY);
		}
	}
}

void
verdicts_free(struct verdicts *verdicts)
{
	forget_answers(verdicts, INFINITY);
	json_decref(verdicts->origin);
	free(verdicts->command);
	free(verdicts);
}
