#include "hub/core/events.h"

struct subscription {
	TAILQ_ENTRY(subscription) link;
	struct events *events;
	unsigned kinds; /* none once it has ended */
	void (*handle)(const struct hub_event *event, void *arg);
	void *arg;
};

struct events {
	TAILQ_HEAD(, subscription) subscriptions;
	unsigned wanted;
	int publishing; /* while a handler runs, ended subscriptions stay in the list */
	bool has_ended;
};

struct events *
events_new(void)
{
	struct events *events = xcalloc(1, sizeof(*events));

	TAILQ_INIT(&events->subscriptions);
	return events;
}

static void
sweep(struct events *events)
{
	if (events->publishing > 0 || !events->has_ended)
		return;
	events->has_ended = false;
	events->wanted = 0;
	for (struct subscription *each = TAILQ_FIRST(&events->subscriptions), *next; each != NULL;
	     each = next) {
		next = TAILQ_NEXT(each, link);
		events->wanted |= each->kinds;
		if (each->kinds == 0) {
			TAILQ_REMOVE(&events->subscriptions, each, link);
			free(each);
		}
	}
}

void
events_free(struct events *events)
{
	for (struct subscription *each = TAILQ_FIRST(&events->subscriptions), *next; each != NULL;
	     each = next) {
		next = TAILQ_NEXT(each, link);
		free(each);
	}
	free(events);
}

struct subscription *
events_subscribe(struct hub *hub, unsigned kinds,
    void (*handle)(const struct hub_event *event, void *arg), void *arg)
{
	struct subscription *subscription = xmalloc(sizeof(*subscription));

	*subscription = (struct subscription){
		.events = hub->events, .kinds = kinds, .handle = handle, .arg = arg
	};
	TAILQ_INSERT_TAIL(&hub->events->subscriptions, subscription, link);
	hub->events->wanted |= kinds;
	return subscription;
}

void
events_unsubscribe(struct subscription *subscription)
{
	subscription->kinds = 0;
	subscription->events->has_ended = true;
	sweep(subscription->events);
}

bool
events_wanted(const struct hub *hub, enum event_kind kind)
{
	return (hub->events->wanted & kind) != 0;
}

void
events_publish(struct hub *hub, const struct hub_event *event)
{
	struct events *events = hub->events;
	const struct subscription *each;

	events->publishing++;
	TAILQ_FOREACH(each, &events->subscriptions, link)
		if (each->kinds & event->kind)
			each->handle(event, each->arg);
	events->publishing--;
	sweep(events);
}
