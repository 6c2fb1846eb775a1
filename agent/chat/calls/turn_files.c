#include "agent/chat/calls/turn_files.h"

#include <limits.h>
#include <string.h>

#include "agent/tools/common.h"
#include "agent/tools/files/files.h"
#include "lib/format/diff.h"
#include "lib/text.h"
#include "protocol/tools/arguments.h"
#include "protocol/tools/catalog.h"

#define DIFF_MAX_BYTES KIB(64)

static bool
may_show_old_lines(const struct conversation *conv, const json_t *arguments)
{
	struct error ignored;
	char *path = tools_real_path(
	    conv->chat->agent, NULL, json_get_or_empty(arguments, "path"), &ignored);
	bool is_known = path != NULL && json_object_get(conv->turn->known_files, path) != NULL;

	free(path);
	return is_known ||
	    (conv->turn->authority.is_operator && text_equal(conv->chat->record.owner, "operator"));
}

static char *
diff_of_new_lines(const json_t *arguments)
{
	const json_t *content = json_object_get(arguments, "content");
	char *name = text_escaped(json_get_or_empty(arguments, "path"), PATH_MAX);
	struct buf nothing = { 0 }, text = { 0 }, diff = { 0 };

	buf_append(&text, json_string_value(content), json_string_length(content));
	buf_printf(&diff, "--- %s\t(not read, so its lines are not shown)\n+++ %s\n", name, name);
	diff_unified(&diff, &nothing, &text, DIFF_MAX_BYTES);
	buf_free(&text);
	free(name);
	return buf_take(&diff);
}

char *
turn_files_diff(const struct conversation *conv, const struct tool *tool, const json_t *arguments)
{
	struct error ignored;
	json_t *checked = tool_has_chat_trait(tool, CHAT_WRITES_CONTENT)
	    ? arguments_check(tool, arguments, &ignored)
	    : NULL;
	char *diff =
	    checked != NULL ? files_preview_write(conv->chat->agent, checked, &ignored) : NULL;

	if (diff != NULL && !text_starts_with(diff, "--- /dev/null\n") &&
	    (!text_starts_with(diff, "--- ") || !may_show_old_lines(conv, checked))) {
		free(diff);
		diff = diff_of_new_lines(checked);
	}
	json_decref(checked);
	return diff;
}

void
turn_files_note(const struct conversation *conv, const json_t *fields, const json_t *result)
{
	const char *name = json_get_or_empty(fields, "tool");
	const char *path = json_get_text(result, "path");
	const struct tool *tool = catalog_find(name);

	if (path != NULL &&
	    (tool_has_chat_trait(tool, CHAT_READS_FILE) ||
		(tool_has_chat_trait(tool, CHAT_WRITES_CONTENT) &&
		    text_equal(json_get_text(result, "operation"), "overwrite"))))
		json_object_set_new(conv->turn->known_files, path, json_true());
}
