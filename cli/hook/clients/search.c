/* Tools that search files or list them. */
#include <string.h>

#include "cli/hook/clients/map.h"
#include "lib/text.h"

void
use_search(
    struct tool_use *use, const char *path, const char *pattern, const char *glob, unsigned traits)
{
	json_t *paths = use_paths(use, *path != '\0' ? path : use->cwd), *each;
	size_t i;

	json_array_foreach(paths, i, each) {
		json_t *arguments = json_build("{s:O}", "path", each);

		if (*pattern != '\0')
			json_object_set_new(arguments, "pattern", json_text(pattern));
		if (*glob != '\0')
			json_object_set_new(arguments, "glob", json_text(glob));
		json_t *call = use_add_call(use, "agent_search", arguments);
		if (traits & NAMES_ONLY)
			json_object_set_new(call, "names_only", json_true());
		if (traits & READS_IGNORED)
			json_object_set_new(call, "reads_ignored", json_true());
	}
	json_decref(paths);
}

int
map_search(struct tool_use *use)
{
	const struct client_tool *tool = use->tool;
	const char *pattern = tool->text != NULL ? use_text(use, tool->text) : "";
	const char *path = use_optional_text(use, tool->path);
	const char *glob = use_optional_text(use, tool->glob);

	if (pattern == NULL || path == NULL || glob == NULL)
		return -1;
	use_search(use, path, pattern, glob,
	    tool->traits | (use_flag(use, tool->ignored) ? READS_IGNORED : 0));
	return 0;
}
