#include "agent/spawn/login_shell.h"

const struct agent_part login_shell_part = { 0 };
