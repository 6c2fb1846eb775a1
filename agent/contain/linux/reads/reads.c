#include "agent/contain/linux/reads/reads.h"

static const struct trap_rule rules[] = { { 0 } };

const struct trap_family read_calls = { rules };
