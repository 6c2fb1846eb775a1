#include "agent/chat/turn/touched_files.h"

#include <string.h>

#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/tools/catalog.h"
#include "protocol/tools/servers.h"

/* A tool that the catalog lacks is the chat's own, unless its name is SERVER__TOOL. */
static bool
may_change_files(const char *name)
{
	const struct tool *tool = catalog_find(name);

	return tool != NULL
	    ? (tool->traits & TOOL_CHANGES) != 0 && !tool_has_chat_trait(tool, CHAT_CHANGES_NO_FILE)
	    : strstr(name, SERVER_TOOL_SEPARATOR) != NULL;
}

static void
add_result(const struct agent *agent, const json_t *result, json_t *touched)
{
	const char *tool = json_get_text(result, "tool"), *path = json_get_text(result, "path");
	const char *code = json_get_text(result, "code");
	bool is_file_tool = tool_has_chat_trait(catalog_find(tool), CHAT_CHANGES_ONE_FILE);

	if (tool == NULL || !may_change_files(tool) || text_equal(code, "denied") ||
	    (is_file_tool && code != NULL && !text_equal(code, "outcome_unknown")))
		return;
	if (!is_file_tool || path == NULL) {
		json_object_set_new(touched, "ran_code", json_true());
	} else if (path_is_within(path, agent->root)) {
		path += strlen(agent->root);
		json_array_append_new(
		    json_object_get(touched, "paths"), json_string(path + (*path == '/')));
	}
}

json_t *
touched_files_gather(struct chat *chat)
{
	json_t *turn = chat_last(chat, "turn"), *result;
	json_t *touched = json_build("{s:[], s:b}", "paths", "ran_code", turn == NULL);
	json_int_t after = json_get_integer(turn, "seq", 0);
	struct error ignored;
	size_t i;

	for (bool more = true; more;) {
		json_t *page =
		    chat_store_page(chat->db, chat->record.id, after, "tool_result", &ignored);

		if (page == NULL || chat->store_failed)
			json_object_set_new(touched, "ran_code", json_true());
		json_array_foreach(page, i, result) {
			after = json_get_integer(result, "seq", INT64_MAX);
			add_result(chat->agent, result, touched);
		}
		more = json_array_size(page) > 0;
		json_decref(page);
	}
	json_decref(turn);
	return touched;
}
