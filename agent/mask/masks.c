#include "agent/mask/masks.h"

const struct agent_part masks_part = { 0 };

void
masks_add_environment(struct agent *agent UNUSED, const json_t *variables UNUSED)
{
}
