#include "agent/contain/linux/writes/writes.h"

static const struct trap_rule rules[] = { { 0 } };

const struct trap_family write_calls = { rules };
