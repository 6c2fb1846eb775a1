/*
 * Which folder each name stands for, also while nobody serves it. So a name that an agent derives
 * from its folder never passes to another folder; one that a person chooses does.
 */
#ifndef HUB_WORKSPACE_NAMES_H
#define HUB_WORKSPACE_NAMES_H

#include "hub/core/context.h"

/* Both take a record as registry_put() does, with `derived` and `gone` as in protocol/link.h. */

/*
 * Fails with ERR_NAME_TAKEN if the name is derived and is not this folder's. If only another folder
 * of that machine is in the way, `kept_for` is set to it, as a new reference.
 */
int names_check(struct hub *hub, const json_t *record, json_t **kept_for, struct error *err);

/* From now on the name stands for this workspace's folder; or for none, if it has none. */
int names_assign(struct hub *hub, const json_t *record, struct error *err);

#endif
