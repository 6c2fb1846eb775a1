/* What `gh api` or `glab api` asks of the service. */
#ifndef POLICY_PROGRAMS_SERVICES_FORGE_API_H
#define POLICY_PROGRAMS_SERVICES_FORGE_API_H

#include "policy/programs/services/options.h"

struct api_request {
	bool is_plain_get; /* it has no method, field or input */
	/* What "always" may cover, as in "POST repos/o/r/issues/{number}/comments"; or NULL. */
	const char *action, *extent;
	const char *repository; /* the OWNER/NAME in its endpoint, or NULL */
};

struct api_request forge_api_read(struct eval *eval, const struct option_use *uses);

#endif
