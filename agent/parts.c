#include "agent/parts.h"

#include "agent/chat/actions.h"
#include "agent/editor/editor.h"
#include "agent/models/actions.h"
#include "agent/servers/tools.h"
#include "agent/terminal/tools.h"
#include "agent/tools/tools.h"
#include "agent/undo/undo.h"
#include "lib/text.h"

static int
start_sandbox(struct agent *agent, struct error *err UNUSED)
{
	sandbox_start(agent->sandbox, agent->base);
	return 0;
}

static void
stop_sandbox(struct agent *agent)
{
	if (agent->sandbox != NULL)
		sandbox_stop(agent->sandbox);
}

static const struct agent_part sandbox_part = { .start = start_sandbox, .stop = stop_sandbox };

static int
start_terminals(struct agent *agent, struct error *err UNUSED)
{
	agent->terminals = terminals_new(agent);
	return 0;
}

static void
stop_terminals(struct agent *agent)
{
	if (agent->terminals != NULL)
		terminals_free(agent->terminals);
}

static const struct agent_part terminal_part = {
	.tools = terminal_handlers,
	.operator_actions = terminal_operator_handlers,
	.start = start_terminals,
	.stop = stop_terminals,
};

/* Started in this order, and stopped in reverse. */
static const struct agent_part *const parts[] = {
	&sandbox_part,
	&terminal_part,
	&editor_part,
	&tools_part,
	&servers_part,
	&models_part,
	&undo_part,
	&chat_part,
};

int
parts_start(struct agent *agent, struct error *err)
{
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (parts[i]->start != NULL && parts[i]->start(agent, err) == -1)
			return -1;
	return 0;
}

void
parts_stop(struct agent *agent)
{
	for (size_t i = COUNT_OF(parts); i-- > 0;)
		if (parts[i]->stop != NULL)
			parts[i]->stop(agent);
}

json_t *
parts_describe(struct agent *agent)
{
	json_t *status = json_build("{s:o}", "sandbox", sandbox_describe(agent->sandbox));

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (parts[i]->describe != NULL)
			parts[i]->describe(agent, status);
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
parts_find_tool(const char *name)
{
	const struct handler *found = NULL;

	for (size_t i = 0; i < COUNT_OF(parts) && found == NULL; i++)
		found = find_handler(parts[i]->tools, name);
	return found;
}

const struct handler *
parts_find_operator_action(const char *name)
{
	const struct handler *found = NULL;

	for (size_t i = 0; i < COUNT_OF(parts) && found == NULL; i++)
		found = find_handler(parts[i]->operator_actions, name);
	return found;
}
