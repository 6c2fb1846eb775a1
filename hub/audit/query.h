/* Reading the audit log. */
#ifndef HUB_AUDIT_QUERY_H
#define HUB_AUDIT_QUERY_H

#include "hub/api/router.h"

/* A new object: an entry (hub/audit/log.h) as the API shows it. */
json_t *audit_present(const json_t *entry);

extern const struct route audit_routes[];

#endif
