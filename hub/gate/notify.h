/* Desktop notifications through notify-send, where that exists. All take a NULL notifier. */
#ifndef HUB_GATE_NOTIFY_H
#define HUB_GATE_NOTIFY_H

#include "lib/format/json.h"

struct event_base;

struct notifier *notifier_new(struct event_base *base);
void notifier_free(struct notifier *notifier);

/* One notification is under way at a time; of those that pile up meanwhile, the last is shown. */
void notifier_announce(struct notifier *notifier, json_t *card);

#endif
