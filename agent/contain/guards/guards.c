#include "agent/contain/guards/guards.h"

struct guards *
guards_new(const struct reach *reach UNUSED, struct refusals *refusals UNUSED)
{
	return NULL;
}

void
guards_free(struct guards *guards UNUSED)
{
}

enum guard_verdict
guards_check(struct guards *guards UNUSED, const struct change *change UNUSED)
{
	return GUARD_ALLOW;
}

void
guards_settle(struct guards *guards UNUSED)
{
}
