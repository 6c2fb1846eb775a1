/* Tools that run a command. */
#include "cli/hook/clients/map.h"

int
map_command(struct tool_use *use)
{
	struct hook_event *event = use->event;
	const char *command = use_text(use, use->tool->text);
	const char *folder = command != NULL ? use_optional_text(use, use->tool->path) : NULL;

	if (folder == NULL)
		return -1;

	json_t *folders =
	    *folder != '\0' ? use_paths(use, folder) : json_build("[o]", json_text(use->cwd));
	if (json_array_size(folders) > 1) {
		json_decref(folders);
		return use_refuse(
		    use, use->tool->path, "a path that has one meaning, without .. or %");
	}
	use_add_call(use, "agent_execute_command",
	    json_build("{s:o, s:O}", "command", json_text(command), "working_directory",
		json_array_get(folders, 0)));
	json_decref(folders);
	event->can_wrap = event->client->wraps;
	event->keeps_cwd = event->client->keeps_cwd;
	return 0;
}
