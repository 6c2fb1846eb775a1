#include "agent/chat/defs/typos.h"

#include <string.h>
#include <strings.h>

#include "agent/chat/defs/permissions.h"
#include "lib/spelling.h"
#include "lib/text.h"
#include "protocol/tools/tool.h"

static const char *const limit_keys[] = { "permission", "tools", "disallowedTools", "disable",
	"agent", NULL };

static bool
holds_denial(const struct node *node)
{
	for (size_t i = 0; i < node->count; i++)
		if (holds_denial(&node->items[i]))
			return true;
	return node->kind == NODE_TEXT && tool_names_include(NAMES("deny", "ask"), node->text);
}

static bool
sounds_like_limit(const struct node *item)
{
	static const char *const parts[] = { "tools", "permi", "deny", "denied", "disallow" };
	bool on;

	/* Claude Code's modes, of which only one narrows. */
	if (strcasecmp(item->key, "permissionMode") == 0)
		return item->kind != NODE_TEXT || strcasecmp(item->text, "plan") == 0;
	if (spelling_is_near(item->key, "read_only"))
		return !node_to_bool(item, &on) || on;
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (strcasestr(item->key, parts[i]) != NULL)
			return true;
	return permissions_name_tool(item->key) || holds_denial(item);
}

int
typos_check_keys(const struct node *front, struct error *err)
{
	for (const struct node *item = front->items; item < front->items + front->count; item++) {
		const char *near = spelling_nearest(item->key, limit_keys);

		if (tool_names_include(limit_keys, item->key) ||
		    tool_names_include(NAMES("name", "description", "allowed-tools"), item->key))
			continue;
		if (near != NULL)
			return error_set(err, ERR_BAD_REQUEST,
			    "%d: unknown key \"%.60s\"; did you mean %s?", item->line, item->key,
			    near);
		if (sounds_like_limit(item))
			return error_set(err, ERR_BAD_REQUEST,
			    "%d: \"%.60s\" would limit nothing here; put limits under `permission:`, indented, as in `edit: deny`",
			    item->line, item->key);
	}
	return 0;
}

/* A heading in prose, such as "Tools:", starts with a capital and is not right below ---. */
static bool
is_limit_line(const char *line, const char *const *keys, bool is_below_dashes)
{
	size_t length = strcspn(line, ": \n");
	char *key = xstrndup(line, length), *value = text_headline(line + length, 16);
	const char *near = spelling_nearest(key, keys);
	bool is_limit = *value == ':' &&
	    ((near != NULL && (*key == *near || is_below_dashes)) ||
		(permissions_name_tool(key) &&
		    tool_names_include(NAMES(": deny", ": ask", ": false"), value)));

	free(key);
	free(value);
	return is_limit;
}

int
typos_check_body(const char *text, const char *body, struct error *err)
{
	const char *const *keys =
	    body == text ? limit_keys : NAMES("permission", "disallowedTools");
	bool is_example = false; /* in a code fence, below real front matter */
	bool is_below_dashes = false;
	int number = 1;

	for (const char *line = text; *line != '\0'; number++) {
		const char *start = line + strspn(line, " \t");

		if (body != text && line >= body && text_starts_with(start, "```"))
			is_example = !is_example;
		if (line >= body && (*start == '\n' || text_starts_with(start, "---")))
			is_below_dashes = *start == '-' && !is_below_dashes;
		if (line >= body && !is_example && is_limit_line(start, keys, is_below_dashes))
			return error_set(err, ERR_BAD_REQUEST,
			    "%d: this looks like front matter, but counts only between two lines of --- at the very top of the file; move it there, with no title or code fence above",
			    number);
		line = strchrnul(line, '\n');
		line += *line == '\n';
	}
	return 0;
}
