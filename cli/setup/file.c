#include "cli/setup/file.h"

#include "cli/setup/edit/json.h"
#include "lib/format/toml.h"
#include "lib/format/toml_edit.h"

#define ENTRY_NAME "signalbox"

struct client_file {
	const struct setup_client *client;
	struct draft *draft;
	json_t *root;
	const char *keys[5]; /* the way to the entry, with room for one of its members and NULL */
	size_t depth;
	size_t given;        /* how many of the keys lead to what setup never makes */
	const json_t *entry; /* the present one, if any */
};

static void
find_entry(struct client_file *file)
{
	const char *inner = file->client->inner_section;
	const json_t *servers = json_object_get(file->root, file->client->section);
	const json_t *nested = inner == NULL ? NULL : json_object_get(servers, inner);

	file->keys[file->depth++] = file->client->section;
	/* With a type, it is a server that happens to have that name. */
	if (json_is_object(nested) && json_get_text(nested, "type") == NULL) {
		file->keys[file->depth++] = inner;
		file->given = file->depth;
		servers = nested;
	}
	file->keys[file->depth++] = ENTRY_NAME;
	file->entry = json_object_get(servers, ENTRY_NAME);
}

/* On success the caller releases file->root. */
static int
client_file_load(
    struct client_file *file, struct drafts *drafts, const char *path, struct error *err)
{
	struct draft *draft = file->draft = drafts_open(drafts, path, "MCP entry", err);

	if (draft == NULL)
		return -1;
	file->root = file->client->is_toml
	    ? toml_parse(path, buf_text(&draft->text), draft->text.length, err)
	    : draft_json_parse(draft, err);
	if (file->root == NULL)
		return -1;
	find_entry(file);
	return 0;
}

/* Sets a member of the entry, or with a NULL key the whole of it. A NULL value takes it out. */
static int
set_member(struct client_file *file, const char *key, const json_t *value, struct error *err)
{
	file->keys[file->depth] = key;
	if (file->client->is_toml)
		return toml_set(file->draft->path, &file->draft->text, file->keys, value, err);
	if (value != NULL)
		return draft_json_set(file->draft, file->keys, file->given, value, err);
	draft_json_remove(file->draft, file->keys, file->given);
	return 0;
}

static bool
is_same_transport(const json_t *present, const json_t *entry)
{
	bool is_http = json_object_get(entry, "url") != NULL;

	return json_object_get(present, is_http ? "url" : "command") != NULL &&
	    json_object_get(present, is_http ? "command" : "url") == NULL;
}

static enum setup_outcome
edit(struct client_file *file, const json_t *entry, struct error *err)
{
	enum setup_outcome outcome = SETUP_UNCHANGED;
	const char *key;
	json_t *value;

	/* Clients refuse an entry that mixes the settings of two transports. */
	if (!is_same_transport(file->entry, entry)) {
		if (set_member(file, NULL, entry, err) == -1)
			return SETUP_FAILED;
		return file->entry == NULL ? SETUP_ADDED : SETUP_UPDATED;
	}
	json_object_foreach((json_t *)entry, key, value) {
		if (json_equal(json_object_get(file->entry, key), value))
			continue;
		if (set_member(file, key, value, err) == -1)
			return SETUP_FAILED;
		outcome = SETUP_UPDATED;
	}
	return outcome;
}

enum setup_outcome
setup_file_write(const struct setup_client *client, struct drafts *drafts, const json_t *entry,
    struct error *err)
{
	struct client_file file = { .client = client };
	char *path = setup_client_file(client);
	enum setup_outcome outcome = client_file_load(&file, drafts, path, err) == -1
	    ? SETUP_FAILED
	    : edit(&file, entry, err);

	json_decref(file.root);
	free(path);
	return outcome;
}

static int
remove_from(
    const struct setup_client *client, struct drafts *drafts, char *path_take, struct error *err)
{
	struct client_file file = { .client = client };
	int status = client_file_load(&file, drafts, path_take, err);

	if (status == 0 && file.entry != NULL)
		status = set_member(&file, NULL, NULL, err);
	json_decref(file.root);
	free(path_take);
	return status;
}

int
setup_file_remove(const struct setup_client *client, struct drafts *drafts, struct error *err)
{
	/* The preferred file may have come after the entry. */
	struct setup_client plain = *client;

	plain.preferred_file = NULL;
	if (remove_from(client, drafts, setup_client_file(client), err) == -1)
		return -1;
	if (client->preferred_file == NULL)
		return 0;
	return remove_from(client, drafts, setup_client_file(&plain), err);
}

int
setup_file_read(
    const struct setup_client *client, const char *path, json_t **entry, struct error *err)
{
	struct client_file file = { .client = client };
	struct drafts drafts = { 0 };
	int status = client_file_load(&file, &drafts, path, err);

	*entry = json_incref((json_t *)file.entry);
	json_decref(file.root);
	drafts_clear(&drafts);
	return status;
}
