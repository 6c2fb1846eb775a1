/*
 * A desktop notification for each approval, through notify-send where that exists. One is under way
 * at a time; of those that pile up meanwhile, the last is shown.
 */
#ifndef HUB_API_NOTIFY_H
#define HUB_API_NOTIFY_H

#include "hub/core/context.h"

struct notifier *notifier_new(struct hub *hub);

/* Only once no call can ask any more. Harmless on NULL. */
void notifier_free(struct notifier *notifier);

#endif
