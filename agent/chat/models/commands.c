#include "agent/chat/models/commands.h"

#include "agent/chat/models/models.h"
#include "lib/buf.h"

static void
on_listed(const json_t *list, const struct error *err, void *arg)
{
	struct buf text = { 0 };
	json_t *model;
	size_t i;

	if (list == NULL) {
		slash_fail(arg, err);
		return;
	}
	json_array_foreach(json_object_get(list, "models"), i, model)
		buf_printf(&text, "- %s\n", json_get_text(model, "id"));
	buf_puts(&text, "\nChoose one with `/model ID`.");
	slash_reply(arg, text.data, json_deep_copy(list));
	buf_free(&text);
}

static void
on_abandoned(void *query)
{
	models_cancel(query);
}

static void
choose(struct slash *call, const char *key, const char *value)
{
	char *text = xasprintf("This chat's %s is now %s.", key, value);

	slash_set(call, key, value);
	slash_reply(call, text, NULL);
	free(text);
}

void
models_command_model(struct agent *agent, struct slash *call, const char *arguments)
{
	if (*arguments == '\0')
		slash_on_abandoned(call, on_abandoned, models_list(agent, on_listed, call));
	else
		choose(call, "model", arguments);
}

void
models_command_effort(struct agent *agent UNUSED, struct slash *call, const char *arguments)
{
	enum effort effort = effort_from_name(arguments);

	if (effort == EFFORT_UNSET)
		slash_failf(
		    call, ERR_BAD_REQUEST, "/effort takes auto, off, on, low, medium or high");
	else
		choose(call, "effort", effort_name(effort));
}
