#include "agent/contain/linux/reads/ruleset.h"

#include <sys/prctl.h>

int
ruleset_enforce(const struct reach *reach UNUSED)
{
	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
}
