#include "agent/servers/sources.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

#include "agent/servers/file_watch.h"
#include "agent/servers/variables.h"
#include "lib/format/jsonc.h"
#include "lib/format/yaml.h"
#include "lib/os/file.h"
#include "lib/text.h"
#include "protocol/inputs.h"

#define NAME_MAX_BYTES 64
#define DEFAULT_MAX_BYTES KIB(1)

enum {
	SOURCE_CLAUDE,
	SOURCE_VSCODE,
	SOURCE_EDITOR,
	SOURCE_USER,
	SOURCE_COUNT
};

struct source {
	const char *label;
	char *path; /* NULL for the editor */
	bool of_repository;
	struct buf text; /* as last read */
	json_t *servers;
	json_t *defaults; /* of its inputs, by name */
	char *problem;
};

struct sources {
	struct agent *agent;
	struct source all[SOURCE_COUNT];
	char *inputs_file, *inputs_problem;
	json_t *inputs;
	const char *paths[SOURCE_COUNT + 2]; /* of all the files; ends with NULL */
	struct file_watch *watch;
};

static json_t *
parse_user_file(const struct source *source, struct error *err)
{
	struct node root;

	if (node_parse(source->label, buf_text(&source->text), source->text.length, &root, err) ==
	    -1)
		return NULL;
	const struct node *node = node_find(&root, "mcp_servers");
	if (node == NULL)
		node = node_find(&root, "mcp-servers");
	json_t *servers = node != NULL ? node_to_json(node) : json_null();

	node_clear(&root);
	return servers;
}

static void
read_defaults(const json_t *inputs, json_t *defaults)
{
	for (size_t i = 0; i < json_array_size(inputs); i++) {
		const json_t *input = json_array_get(inputs, i);
		const char *name = json_get_text(input, "id"),
			   *value = json_get_text(input, "default");

		if (name != NULL && value != NULL && strlen(value) <= DEFAULT_MAX_BYTES)
			json_object_set_new(defaults, name, json_string(value));
	}
}

/* Each file has its own key, but entries get pasted from one into the other. */
static json_t *
parse_repository_file(const struct source *source, json_t *defaults, struct error *err)
{
	json_t *root =
	    jsonc_parse(source->label, buf_text(&source->text), source->text.length, err);
	json_t *first = json_object_get(root, "mcpServers"),
	       *second = json_object_get(root, "servers");
	json_t *servers = json_incref(first != NULL ? first : second);

	read_defaults(json_object_get(root, "inputs"), defaults);
	if (json_is_object(first) && json_is_object(second))
		json_object_update_missing(first, second);
	if (servers == NULL && json_is_object(root)) {
		json_object_del(root, "inputs");
		json_object_del(root, "$schema");
		servers = json_object_size(root) == 0 ? json_null() : NULL;
	}
	if (root != NULL && servers == NULL)
		error_set(err, ERR_BAD_REQUEST,
		    "%s:1: the servers belong in an object under \"mcpServers\" or \"servers\"",
		    source->label);
	json_decref(root);
	return servers;
}

static int
take_servers(struct source *source, json_t *servers, struct error *err)
{
	if (servers == NULL)
		return -1;
	if (!json_is_object(servers) && !json_is_null(servers)) {
		error_set(err, ERR_BAD_REQUEST,
		    "%s: the servers must be a map from names, but are %s", source->label,
		    json_type_phrase(servers));
	} else if (json_object_size(servers) > SOURCE_MAX_SERVERS) {
		error_set(err, ERR_TOO_LARGE, "%s: it defines more than the limit of %d servers",
		    source->label, SOURCE_MAX_SERVERS);
	} else {
		json_decref(source->servers);
		source->servers = servers;
		return 0;
	}
	json_decref(servers);
	return -1;
}

/* A repository's file may be a pipe, which blocks, or a link to what errors must not quote. */
static int
read_text(
    const struct agent *agent, const struct source *source, struct buf *text, struct error *err)
{
	char *real = realpath(source->path, NULL);
	struct stat file;
	int status = 0;

	if (real == NULL || stat(real, &file) == -1)
		status = 0;
	else if (!S_ISREG(file.st_mode))
		status =
		    error_set(err, ERR_BAD_REQUEST, "%s: it is not a plain file", source->label);
	else if (source->of_repository && sandbox_guards(agent->sandbox, real))
		status = error_set(
		    err, ERR_FORBIDDEN, "%s: it leads into signalbox's own files", source->label);
	else
		status = file_read(real, SOURCE_MAX_BYTES, text, err);
	free(real);
	return status;
}

static bool
reload(const struct agent *agent, struct source *source)
{
	struct buf text = { 0 };
	struct error err;
	int status = read_text(agent, source, &text, &err);

	if (status == 0 && source->problem == NULL && text.length == source->text.length &&
	    memcmp(buf_text(&text), buf_text(&source->text), text.length) == 0) {
		buf_free(&text);
		return false;
	}
	buf_free(&source->text);
	source->text = text;
	json_t *defaults = json_object();
	if (status == 0)
		status = take_servers(source,
		    source->of_repository ? parse_repository_file(source, defaults, &err)
					  : parse_user_file(source, &err),
		    &err);
	json_decref(status == 0 ? source->defaults : defaults);
	if (status == 0)
		source->defaults = defaults;
	if (status == -1 && text_equal(source->problem, err.message))
		return false;
	free(source->problem);
	source->problem = status == -1 ? xstrdup(err.message) : NULL;
	return true;
}

static bool
reload_inputs(struct sources *sources)
{
	struct error err;
	json_t *inputs = inputs_read(sources->inputs_file, &err);
	bool changed = inputs != sources->inputs && !json_equal(inputs, sources->inputs);

	free(sources->inputs_problem);
	sources->inputs_problem = inputs == NULL ? xstrdup(err.message) : NULL;
	json_decref(sources->inputs);
	sources->inputs = inputs;
	return changed;
}

bool
sources_reload(struct sources *sources)
{
	bool changed = reload_inputs(sources);

	for (size_t i = 0; i < SOURCE_COUNT; i++)
		if (sources->all[i].path != NULL)
			changed |= reload(sources->agent, &sources->all[i]);
	return changed;
}

int
sources_set_editor(struct sources *sources, json_t *servers, struct error *err)
{
	return take_servers(&sources->all[SOURCE_EDITOR],
	    servers != NULL ? json_incref(servers) : json_null(), err);
}

static char *
sanitize_name(const char *name)
{
	char *safe = name[0] != '\0' ? xstrndup(name, NAME_MAX_BYTES) : xstrdup("_");

	for (char *letter = safe; *letter != '\0'; letter++)
		if (!isalnum((unsigned char)*letter) && *letter != '-')
			*letter = '_';
	return safe;
}

json_t *
sources_merge(const struct sources *sources)
{
	json_t *merged = json_object(), *entry;
	const char *name;

	for (const struct source *source = sources->all; source < sources->all + SOURCE_COUNT;
	     source++)
		json_object_foreach(source->servers, name, entry) {
			char *safe = sanitize_name(name);

			json_object_set_new(merged, safe,
			    json_build("{s:O, s:b, s:o, s:s, s:o*, s:o*}", "entry", entry,
				"is_shared", source != &sources->all[SOURCE_USER], "source",
				json_text(source->label), "origin",
				source->of_repository ? "repository" : "user", "defaults",
				variables_used_inputs(entry, source->defaults), "inputs",
				variables_used_inputs(entry, sources->inputs)));
			free(safe);
		}
	return merged;
}

static void
add_problem(json_t *list, const char *label, const char *reason)
{
	json_array_append_new(list,
	    json_build("{s:o, s:s, s:o}", "name", json_text(label), "state", "failed", "reason",
		json_text(reason)));
}

/* Within one source, a name that replaces another is an accident of sanitize_name(). */
static void
add_clashes(json_t *list, const struct source *source)
{
	json_t *taken = json_object(), *entry;
	const char *name;

	json_object_foreach(source->servers, name, entry) {
		char *safe = sanitize_name(name);
		struct error clash;

		if (json_get_text(taken, safe) != NULL) {
			error_set(&clash, ERR_CONFLICT,
			    "%s: \"%.100s\" is left out, since it and \"%.100s\" both become \"%s\"; rename one",
			    source->label, json_get_text(taken, safe), name, safe);
			add_problem(list, source->label, clash.message);
		}
		json_object_set_new(taken, safe, json_text(name));
		free(safe);
	}
	json_decref(taken);
}

void
sources_add_problems(const struct sources *sources, json_t *list)
{
	for (const struct source *source = sources->all; source < sources->all + SOURCE_COUNT;
	     source++) {
		if (source->problem != NULL)
			add_problem(list, source->label, source->problem);
		add_clashes(list, source);
	}
	if (sources->inputs_problem != NULL)
		add_problem(list, "inputs", sources->inputs_problem);
}

static struct source
repository_source(const char *root, const char *name)
{
	return (struct source){ name, xasprintf("%s/%s", root, name), .of_repository = true };
}

struct sources *
sources_new(struct agent *agent, void (*changed)(void *arg), void *arg)
{
	struct sources *sources = xcalloc(1, sizeof(*sources));
	struct source *all = sources->all;
	const char *config_file = agent->options->config_file;

	sources->agent = agent;
	all[SOURCE_CLAUDE] = repository_source(agent->root, ".mcp.json");
	all[SOURCE_VSCODE] = repository_source(agent->root, ".vscode/mcp.json");
	all[SOURCE_EDITOR].label = "the editor's settings";
	all[SOURCE_USER] = (struct source){ config_file, xstrdup(config_file) };
	sources->inputs_file = inputs_locate(agent->options->state_dir, agent->root);
	sources->paths[0] = sources->inputs_file;
	for (size_t i = 0, count = 1; i < SOURCE_COUNT; i++)
		if (all[i].path != NULL)
			sources->paths[count++] = all[i].path;
	sources->watch = file_watch_new(agent->base, sources->paths, changed, arg);
	file_watch_add_folder(sources->watch, agent->root);
	return sources;
}

void
sources_free(struct sources *sources)
{
	file_watch_free(sources->watch);
	for (size_t i = 0; i < SOURCE_COUNT; i++) {
		free(sources->all[i].path);
		free(sources->all[i].problem);
		buf_free(&sources->all[i].text);
		json_decref(sources->all[i].servers);
		json_decref(sources->all[i].defaults);
	}
	json_decref(sources->inputs);
	free(sources->inputs_problem);
	free(sources->inputs_file);
	free(sources);
}
