#include "agent/contain/linux/sockets/sockets.h"

static const struct trap_rule rules[] = { { 0 } };

const struct trap_family socket_calls = { rules };
