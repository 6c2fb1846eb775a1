#include "agent/mask/masks.h"

const struct agent_part masks_part = { 0 };
