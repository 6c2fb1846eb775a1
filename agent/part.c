#include "agent/part.h"

#include "lib/text.h"

int
parts_start(struct agent *agent, struct error *err)
{
	for (size_t i = 0; agent->parts[i] != NULL; i++)
		if (agent->parts[i]->start != NULL && agent->parts[i]->start(agent, err) == -1)
			return -1;
	return 0;
}

void
parts_stop(struct agent *agent)
{
	size_t i = 0;

	while (agent->parts[i] != NULL)
		i++;
	while (i-- > 0)
		if (agent->parts[i]->stop != NULL)
			agent->parts[i]->stop(agent);
}

json_t *
parts_describe(struct agent *agent)
{
	json_t *status = json_build("{s:o}", "sandbox", sandbox_describe(agent->sandbox));

	for (size_t i = 0; agent->parts[i] != NULL; i++)
		if (agent->parts[i]->describe != NULL)
			agent->parts[i]->describe(agent, status);
	return status;
}

static const struct handler *
find_handler(const struct handler *table, const char *name)
{
	for (; table != NULL && table->name != NULL; table++)
		if (text_equal(table->name, name))
			return table;
	return NULL;
}

const struct handler *
parts_find_tool(const struct agent *agent, const char *name)
{
	const struct handler *found = NULL;

	for (size_t i = 0; agent->parts[i] != NULL && found == NULL; i++)
		found = find_handler(agent->parts[i]->tools, name);
	return found;
}

const struct handler *
parts_find_operator_action(const struct agent *agent, const char *name)
{
	const struct handler *found = NULL;

	for (size_t i = 0; agent->parts[i] != NULL && found == NULL; i++)
		found = find_handler(agent->parts[i]->operator_actions, name);
	return found;
}
