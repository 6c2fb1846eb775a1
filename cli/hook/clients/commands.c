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

	json_t *folders = use_paths(use, *folder != '\0' ? folder : use->cwd);
	if (json_array_size(folders) > 1) {
		json_decref(folders);
		return use_refuse(use, use->tool->path != NULL ? use->tool->path : "cwd",
		    "a folder's plain, absolute path");
	}
	use_add_call(use, "agent_execute_command",
	    json_build("{s:o, s:O}", "command", json_text(command), "working_directory",
		json_array_get(folders, 0)));
	json_decref(folders);
	event->can_wrap = event->client->wraps && !(use->tool->traits & NOT_WRAPPED);
	event->keeps_cwd = event->can_wrap && event->client->keeps_cwd;
	return 0;
}
