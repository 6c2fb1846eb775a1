#include "cli/setup/file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/format/toml.h"
#include "lib/format/toml_edit.h"
#include "lib/format/jsonc_edit.h"
#include "lib/os/file.h"
#include "lib/os/folder.h"
#include "lib/os/path.h"

#define ENTRY_NAME "signalbox"
#define MAX_FILE_BYTES MIB(64) /* Claude Code keeps its history in the same file */

struct client_file {
	const struct setup_client *client;
	const char *path;
	struct stat loaded; /* with an st_mode of 0 if there was no file */
	struct buf text;
	json_t *root;
	const char *keys[5]; /* the way to the entry, with room for one of its members and NULL */
	size_t depth;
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
		servers = nested;
	}
	file->keys[file->depth++] = ENTRY_NAME;
	file->entry = json_object_get(servers, ENTRY_NAME);
}

/* A missing file reads as an empty one. */
static int
client_file_load(struct client_file *file, struct error *err)
{
	if (stat(file->path, &file->loaded) == 0 && !S_ISREG(file->loaded.st_mode))
		return error_set(err, ERR_FAILED, "%s: it is not a plain file", file->path);
	if (file_read(file->path, MAX_FILE_BYTES, &file->text, err) == -1 &&
	    err->code != ERR_NOT_FOUND)
		return -1;
	file->root = (file->client->is_toml ? toml_parse : jsonc_parse)(
	    file->path, buf_text(&file->text), file->text.length, err);
	if (file->root == NULL)
		return -1;
	find_entry(file);
	return 0;
}

static void
client_file_clear(struct client_file *file)
{
	buf_free(&file->text);
	json_decref(file->root);
}

/* Sets a member of the entry, or with NULL the whole of it. */
static int
set_member(struct client_file *file, const char *key, const json_t *value, struct error *err)
{
	file->keys[file->depth] = key;
	return (file->client->is_toml ? toml_set : jsonc_set)(
	    file->path, &file->text, file->keys, value, err);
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

/* The client may be running, and saving to the same file. */
static int
update(const struct client_file *file, const char *folder, const char *real, struct error *err)
{
	int opened = folder_open_nofollow(folder, strlen(folder), false);

	if (opened == -1)
		return error_set(
		    err, ERR_FAILED, "%s: cannot open it: %s", folder, strerror(errno));
	int status = file_update(opened, real, &file->text, &file->loaded, err);
	close(opened);
	return status;
}

static int
save(const struct client_file *file, struct error *err)
{
	char *real = path_resolve(file->path);

	if (real == NULL)
		return error_set(err, ERR_FAILED, "%s: cannot follow its links", file->path);
	char *folder = path_parent(real);
	int status = file_make_folders(folder, 0700, err);

	/* Replacing it would succeed even so, against the user's wish. */
	if (status == 0 && access(real, W_OK) == -1 && errno != ENOENT)
		status =
		    error_set(err, ERR_FAILED, "%s: cannot write it: %s", real, strerror(errno));
	if (status == 0)
		status = file->loaded.st_mode != 0
		    ? update(file, folder, real, err)
		    : file_replace(real, file->text.data, file->text.length, 0600, err);
	free(folder);
	free(real);
	return status;
}

enum setup_outcome
setup_file_write(
    const struct setup_client *client, const char *path, const json_t *entry, struct error *err)
{
	struct client_file file = { .client = client, .path = path };
	enum setup_outcome outcome =
	    client_file_load(&file, err) == -1 ? SETUP_FAILED : edit(&file, entry, err);

	if ((outcome == SETUP_ADDED || outcome == SETUP_UPDATED) && save(&file, err) == -1)
		outcome = SETUP_FAILED;
	client_file_clear(&file);
	return outcome;
}

int
setup_file_read(
    const struct setup_client *client, const char *path, json_t **entry, struct error *err)
{
	struct client_file file = { .client = client, .path = path };
	int status = client_file_load(&file, err);

	*entry = json_incref((json_t *)file.entry);
	client_file_clear(&file);
	return status;
}

void
setup_file_print_sample(const struct setup_client *client, const json_t *entry)
{
	struct client_file file = { .client = client, .path = "" };
	struct error impossible;

	find_entry(&file);
	set_member(&file, NULL, entry, &impossible);
	fputs(buf_text(&file.text), stdout);
	client_file_clear(&file);
}
