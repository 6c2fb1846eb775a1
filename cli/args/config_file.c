#include "cli/args/config_file.h"

#include <string.h>

#include "agent/servers/definition.h"
#include "cli/args/options.h"
#include "lib/format/yaml.h"
#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/spelling.h"

#define CONFIG_MAX_BYTES MIB(1)

static const struct option_spec *
find_key(const char *key, struct error *err)
{
	struct buf known = { 0 };

	for (const struct option_spec *option = options; option->key != NULL; option++)
		if (option->in_config && option_is_named(option, key, strlen(key)))
			return option;
	for (const struct option_spec *option = options; option->key != NULL; option++)
		if (option->in_config && spelling_is_near(key, option->key)) {
			error_set(err, ERR_BAD_REQUEST, "is not a setting; did you mean %s?",
			    option->key);
			return NULL;
		}
	for (const struct option_spec *option = options; option->key != NULL; option++)
		if (option->in_config)
			buf_printf(&known, "%s%s", known.length > 0 ? ", " : "", option->key);
	error_set(err, ERR_BAD_REQUEST, "is not a setting; the settings are %s", buf_text(&known));
	buf_free(&known);
	return NULL;
}

static int
read_setting(const struct node *item, const char *folder, json_t *settings, struct error *err)
{
	const struct option_spec *option = find_key(item->key, err);

	if (option == NULL)
		return -1;
	if (json_object_get(settings, option->key) != NULL)
		return error_set(err, ERR_BAD_REQUEST, "is set twice; keep one");
	if (item->kind == NODE_EMPTY || option->kind == OPTION_TREE)
		return 0;
	if (item->kind == NODE_TEXT)
		return option_store(option, item->text, folder, settings, err);
	if (item->kind != NODE_LIST || option->kind != OPTION_PATHS)
		return error_set(err, ERR_BAD_REQUEST, "takes %s",
		    option->kind == OPTION_PATHS ? "a list of paths" : "one value");
	for (size_t i = 0; i < item->count; i++)
		if (option_store(option, item->items[i].text != NULL ? item->items[i].text : "",
			folder, settings, err) == -1)
			return -1;
	return 0;
}

/* The agent reads the servers by itself, and again after each edit. */
static int
check_servers(const char *path, const struct node *servers, struct error *err)
{
	for (size_t i = 0; servers != NULL && servers->kind == NODE_MAP && i < servers->count;
	     i++) {
		const struct node *server = &servers->items[i];

		for (size_t k = 0; server->kind == NODE_MAP && k < server->count; k++)
			if (definition_check_key(server->items[k].key, false, err) == -1)
				return error_set(err, ERR_BAD_REQUEST,
				    "%s:%d: the server \"%.100s\": %s", path, server->items[k].line,
				    server->key, err->message);
	}
	return 0;
}

static int
read_settings(const char *path, const struct node *root, json_t *settings, struct error *err)
{
	char *folder = path_parent(path);
	int status = 0;

	if (root->kind != NODE_MAP && root->kind != NODE_EMPTY)
		status = error_set(err, ERR_BAD_REQUEST,
		    "%s:%d: expected lines of `key: value`, with a space after the colon", path,
		    root->line);
	for (size_t i = 0; i < root->count && status == 0; i++)
		if (read_setting(&root->items[i], folder, settings, err) == -1)
			status = error_set(err, ERR_BAD_REQUEST, "%s:%d: \"%.100s\" %s", path,
			    root->items[i].line, root->items[i].key, err->message);
		else if (find_key(root->items[i].key, err)->kind == OPTION_TREE)
			status = check_servers(path, &root->items[i], err);
	free(folder);
	return status;
}

json_t *
config_file_read(const char *path, struct error *err)
{
	json_t *settings = json_object();
	struct buf text = { 0 };
	struct node root = { 0 };

	if (file_read(path, CONFIG_MAX_BYTES, &text, err) == -1 ||
	    node_parse(path, buf_text(&text), text.length, &root, err) == -1 ||
	    read_settings(path, &root, settings, err) == -1) {
		json_decref(settings);
		settings = NULL;
	}
	node_clear(&root);
	buf_free(&text);
	return settings;
}
