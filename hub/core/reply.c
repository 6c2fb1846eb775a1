#include "hub/core/reply.h"

const char *
outcome_name(enum outcome outcome)
{
	static const char *const names[] = {
		[OUTCOME_NOT_SENT] = "not_sent",
		[OUTCOME_DONE] = "done",
		[OUTCOME_UNKNOWN] = "unknown",
		[OUTCOME_PENDING] = "pending",
		[OUTCOME_RUNNING] = "running",
	};

	return names[outcome];
}
