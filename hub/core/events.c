#include "hub/core/events.h"

struct subscription {
	TAILQ_ENTRY(subscription) link;
	struct hub *hub;
	unsigned kinds; /* none once it has ended */
	void (*handle)(const struct hub_event *event, void *arg);
	void *arg;
};

/* While a handler runs, ended subscriptions stay in the list, as it is being walked. */
static void
free_ended(struct hub *hub)
{
	for (struct subscription *each = TAILQ_FIRST(&hub->subscriptions), *next;
	     each != NULL && hub->publishing == 0; each = next) {
		next = TAILQ_NEXT(each, link);
		if (each->kinds == 0) {
			TAILQ_REMOVE(&hub->subscriptions, each, link);
			free(each);
		}
	}
}

struct subscription *
events_subscribe(struct hub *hub, unsigned kinds,
    void (*handle)(const struct hub_event *event, void *arg), void *arg)
{
	struct subscription *subscription = xmalloc(sizeof(*subscription));

	*subscription =
	    (struct subscription){ .hub = hub, .kinds = kinds, .handle = handle, .arg = arg };
	TAILQ_INSERT_TAIL(&hub->subscriptions, subscription, link);
	return subscription;
}

void
events_unsubscribe(struct subscription *subscription)
{
	subscription->kinds = 0;
	free_ended(subscription->hub);
}

void
events_unsubscribe_all(struct hub *hub)
{
	struct subscription *each;

	TAILQ_FOREACH(each, &hub->subscriptions, link)
		each->kinds = 0;
	free_ended(hub);
}

bool
events_wanted(const struct hub *hub, enum event_kind kind)
{
	const struct subscription *each;

	TAILQ_FOREACH(each, &hub->subscriptions, link)
		if (each->kinds & kind)
			return true;
	return false;
}

void
events_publish(struct hub *hub, const struct hub_event *event)
{
	const struct subscription *each;

	hub->publishing++;
	TAILQ_FOREACH(each, &hub->subscriptions, link)
		if (each->kinds & event->kind)
			each->handle(event, each->arg);
	hub->publishing--;
	free_ended(hub);
}
