#include "agent/models/model.h"

#include <strings.h>

static const struct {
	const char *name, *on_the_wire;
} levels[] = {
	[EFFORT_AUTO] = { "auto", NULL },
	[EFFORT_OFF] = { "off", "none" },
	[EFFORT_ON] = { "on", "medium" },
	[EFFORT_LOW] = { "low", "low" },
	[EFFORT_MEDIUM] = { "medium", "medium" },
	[EFFORT_HIGH] = { "high", "high" },
};

void
model_free(struct model *model)
{
	if (model == NULL)
		return;
	free(model->base_url);
	free(model->key);
	free(model->id);
	free(model);
}

const char *
model_reasoning_effort(const struct model *model, enum effort effort)
{
	if (effort == EFFORT_UNSET)
		effort = model->effort;
	/* One setting may serve both a model with levels and one that is only on or off. */
	if ((model->efforts & (1U << effort)) == 0 && effort >= EFFORT_ON)
		effort = effort == EFFORT_ON ? EFFORT_MEDIUM : EFFORT_ON;
	return (model->efforts & (1U << effort)) != 0 ? levels[effort].on_the_wire : NULL;
}

enum effort
effort_from_name(const char *name)
{
	for (size_t i = EFFORT_AUTO; name != NULL && i < COUNT_OF(levels); i++)
		if (strcasecmp(name, levels[i].name) == 0)
			return (enum effort)i;
	return EFFORT_UNSET;
}

const char *
effort_name(enum effort effort)
{
	return levels[effort].name;
}
