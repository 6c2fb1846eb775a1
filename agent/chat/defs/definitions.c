#include "agent/chat/defs/definitions.h"

#include <dirent.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "agent/chat/defs/typos.h"
#include "agent/models/model.h"
#include "agent/tools/skills/index.h"
#include "lib/format/encoding.h"
#include "lib/format/front_matter.h"
#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/text.h"

#define FILE_MAX KIB(256)
#define MAX_ENTRIES 500 /* looked at below the folders of one kind */
#define MAX_DEPTH 4

struct search {
	struct agent *agent;
	definition_reader *read;
	json_t *found;
	int entries_left;
};

static bool
is_markdown(const char *path)
{
	const char *dot = strrchr(path, '.');

	return dot != NULL && strcasecmp(dot, ".md") == 0;
}

static void
append_clean(struct buf *out, const struct buf *raw)
{
	struct buf plain = { 0 };

	for (size_t i = utf8_bom_length(raw->data); i < raw->length; i++)
		if (raw->data[i] != '\0' && (raw->data[i] != '\r' || raw->data[i + 1] != '\n'))
			buf_putc(&plain, raw->data[i]);
	utf8_repair(out, buf_text(&plain), plain.length);
	buf_free(&plain);
}

static int
decode(const char *path, const struct buf *raw, struct buf *out, struct error *err)
{
	const char *encoding = encoding_from_mark(raw->data, raw->length);
	struct buf decoded = { 0 };
	int status = encoding != NULL ? encoding_decode(encoding, raw, &decoded, err) : 0;

	if (status == 0)
		append_clean(out, encoding != NULL ? &decoded : raw);
	else
		error_set(err, ERR_BAD_REQUEST, "%s:1: it is not valid %s; save it as UTF-8", path,
		    encoding);
	buf_free(&decoded);
	return status;
}

/*
 * These files do not pass the policy, so a link among them may lead only to another of their kind:
 * into a folder that agents keep them in, or to instructions that lie beside it.
 */
static bool
may_lead_to(const struct agent *agent, const char *absolute, const char *real)
{
	static const char *const folders[] = { ".opencode", ".claude", ".agents", ".github" };
	static const char *const names[] = { "AGENTS.md", "CLAUDE.md", "GEMINI.md", "README.md" };
	size_t folder_length = (size_t)(strrchr(absolute, '/') + 1 - absolute);
	bool may = text_equal(absolute, real);

	for (size_t i = 0; i < COUNT_OF(names) && !may; i++)
		may = strncmp(absolute, real, folder_length) == 0 &&
		    strcasecmp(real + folder_length, names[i]) == 0;
	for (size_t i = 0; i < COUNT_OF(folders) && !may; i++) {
		char *folder = path_absolute(folders[i], agent->root, agent->home);

		may = path_is_within(real, folder);
		free(folder);
	}
	return may;
}

int
definitions_read_markdown(struct agent *agent, const char *path, struct buf *out, struct error *err)
{
	char *absolute = xasprintf("%s/%s", text_equal(agent->root, "/") ? "" : agent->root, path);
	char *real = realpath(absolute, NULL);
	struct buf raw = { 0 };
	struct stat about;
	int status;

	if (real == NULL || stat(real, &about) == -1)
		status = error_set(err, ERR_NOT_FOUND, "%s: it cannot be found", path);
	else if (!path_is_within(real, agent->root) || !is_markdown(real) ||
	    !S_ISREG(about.st_mode))
		status = error_set(err, ERR_FORBIDDEN,
		    "%s: it does not lead to a Markdown file inside the workspace; put a copy there",
		    path);
	else if (!may_lead_to(agent, absolute, real))
		status = error_set(err, ERR_FORBIDDEN,
		    "%s: its link leads to a file that only the policy may open; put a copy there, or move that file into .agents/",
		    path);
	else
		status = file_read(real, FILE_MAX, &raw, err);
	if (status == 0)
		status = decode(path, &raw, out, err);
	buf_free(&raw);
	free(real);
	free(absolute);
	return status;
}

int
definition_copy_text(
    json_t *definition, const struct node *front, const char *key, struct error *err)
{
	const struct node *node = node_find(front, key);

	if (node == NULL || node->kind == NODE_EMPTY)
		return 0;
	if (node->kind != NODE_TEXT)
		return error_set(
		    err, ERR_BAD_REQUEST, "%d: %s must be text; put it in quotes", node->line, key);

	char *text = text_trimmed(node->text);
	if (*text != '\0')
		json_object_set_new(definition, key, json_text(text));
	free(text);
	return 0;
}

int
definition_copy_bool(
    json_t *definition, const struct node *front, const char *key, struct error *err)
{
	const struct node *node = node_find(front, key);
	bool value;

	if (node == NULL || node->kind == NODE_EMPTY)
		return 0;
	if (!node_to_bool(node, &value))
		return error_set(
		    err, ERR_BAD_REQUEST, "%d: %s must be true or false", node->line, key);
	return json_object_set_new(definition, key, json_boolean(value));
}

int
definition_copy_model(json_t *definition, const struct node *front, struct error *err)
{
	/* OpenCode writes PROVIDER/ID, but an id may hold a slash of its own. */
	static const char *const providers[] = { "lmstudio/", "lm-studio/", "ollama/", "llama.cpp/",
		"llamacpp/", "vllm/", "local/" };
	static const char *const effort_keys[] = { "variant", "reasoningEffort", "reasoning_effort",
		"effort" };

	if (definition_copy_text(definition, front, "model", err) == -1)
		return -1;
	for (size_t i = 0; i < COUNT_OF(providers); i++) {
		const char *model = json_get_or_empty(definition, "model");

		if (strncasecmp(model, providers[i], strlen(providers[i])) == 0) {
			json_object_set_new(
			    definition, "model", json_text(model + strlen(providers[i])));
			break;
		}
	}
	for (size_t i = 0; i < COUNT_OF(effort_keys); i++) {
		const struct node *node = node_find(front, effort_keys[i]);
		const char *name = node != NULL ? node->text : NULL;
		enum effort effort = text_equal(name, "none") ? EFFORT_OFF : effort_from_name(name);

		if (effort != EFFORT_UNSET)
			json_object_set_new(definition, "effort", json_string(effort_name(effort)));
	}
	return 0;
}

static int
read_file(struct search *search, const char *path, json_t *definition, struct error *err)
{
	struct buf text = { 0 };
	struct node front = { 0 };
	const char *body = NULL;
	int status = -1;

	if (definitions_read_markdown(search->agent, path, &text, err) == 0)
		body = front_matter_parse(path, buf_text(&text), &front, err);
	if (body != NULL) {
		char *trimmed = text_trimmed(body);

		json_object_set_new(definition, "body", json_text(trimmed));
		free(trimmed);
		if (typos_check_keys(&front, err) == -1 ||
		    typos_check_body(buf_text(&text), body, err) == -1 ||
		    definition_copy_text(definition, &front, "description", err) == -1 ||
		    search->read(definition, &front, err) == -1)
			error_set(err, ERR_BAD_REQUEST, "%s:%s", path, err->message);
		else
			status = 0;
	}
	node_clear(&front);
	buf_free(&text);
	return status;
}

static void
add_file(struct search *search, const char *path, size_t name_offset)
{
	json_t *definition = json_build("{s:o, s:o, s:s}", "name",
	    json_bytes(path + name_offset, strlen(path + name_offset) - strlen(".md")), "path",
	    json_text(path), "description", "");
	struct error err;

	if (read_file(search, path, definition, &err) == -1)
		json_object_set_new(definition, "problem", json_text(err.message));
	json_object_set_new(search->found, json_get_or_empty(definition, "name"), definition);
}

static void
walk(struct search *search, const char *folder, size_t name_offset, int depth)
{
	char *absolute = xasprintf("%s/%s", search->agent->root, folder);
	struct dirent **entries = NULL;
	int count = scandir(absolute, &entries, NULL, alphasort);

	for (int i = 0; i < count; i++) {
		char *path = xasprintf("%s/%s", folder, entries[i]->d_name);

		if (entries[i]->d_name[0] != '.' && search->entries_left-- > 0) {
			if (is_markdown(path))
				add_file(search, path, name_offset);
			else if (depth < MAX_DEPTH)
				walk(search, path, name_offset, depth + 1);
		}
		free(path);
		free(entries[i]);
	}
	free(entries);
	free(absolute);
}

json_t *
definitions_load(struct agent *agent, const char *kind, definition_reader *read)
{
	struct search search = { agent, read, json_object(), MAX_ENTRIES };

	for (int plural = 0; plural < 2; plural++) {
		char *folder = xasprintf(".opencode/%s%s", kind, plural ? "s" : "");

		walk(&search, folder, strlen(folder) + 1, 1);
		free(folder);
	}
	return search.found;
}

static int
read_command(json_t *definition, const struct node *front, struct error *err)
{
	if (definition_copy_text(definition, front, "agent", err) == -1 ||
	    definition_copy_bool(definition, front, "subtask", err) == -1)
		return -1;
	if (*json_get_or_empty(definition, "body") == '\0')
		return error_set(err, ERR_BAD_REQUEST,
		    "1: it has no text to send; write some below the front matter");
	return definition_copy_model(definition, front, err);
}

json_t *
definitions_load_commands(struct agent *agent)
{
	return definitions_load(agent, "command", read_command);
}

json_t *
definitions_load_skills(struct agent *agent)
{
	json_t *skills = skill_index_list(agent, NULL, NULL), *skill;
	size_t i;

	json_array_foreach(skills, i, skill)
		json_object_set_new(skill, "source",
		    json_string(path_is_within(json_get_or_empty(skill, "path"), agent->root)
			    ? "project"
			    : "global"));
	return skills;
}

json_t *
definitions_find(json_t *definitions, const char *name)
{
	json_t *definition = json_object_get(definitions, name);
	const char *key;

	if (definition != NULL)
		return definition;
	json_object_foreach(definitions, key, definition)
		if (strcasecmp(key, name) == 0)
			return definition;
	return NULL;
}
