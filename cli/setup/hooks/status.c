#include "cli/setup/hooks/status.h"

#include <dirent.h>
#include <string.h>

#include "cli/setup/edit/json.h"
#include "cli/setup/hooks/ignored.h"
#include "cli/setup/hooks/line.h"
#include "cli/setup/hooks/own_files.h"
#include "cli/setup/hooks/settings.h"
#include "cli/setup/hooks/trust.h"
#include "lib/format/toml.h"
#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/text.h"

static bool
mentions(const char *path, const char *event)
{
	struct buf text = { 0 };
	struct error ignored;
	struct stat info;
	bool found = stat(path, &info) == 0 && S_ISREG(info.st_mode) &&
	    file_read(path, MIB(1), &text, &ignored) == 0 &&
	    strcasestr(buf_text(&text), event) != NULL;

	buf_free(&text);
	return found;
}

/* The person's files beside ours that name the before-tool event. */
static int
count_neighbours(const struct hooks_client *client, const char *file)
{
	char *folder = path_parent(file);
	DIR *listing = opendir(folder);
	int count = 0;

	for (struct dirent *entry; listing != NULL && (entry = readdir(listing)) != NULL;) {
		char *path = path_join(folder, entry->d_name);

		count += !text_starts_with(entry->d_name, "signalbox") &&
		    (text_ends_with(path, strrchr(file, '.')) || text_ends_with(path, ".ts")) &&
		    mentions(path, client->events[0].name);
		free(path);
	}
	if (listing != NULL)
		closedir(listing);
	free(folder);
	return count;
}

/* Codex keeps its trust in config.toml, and may have further hooks there. */
static void
read_trust(const struct hooks_client *client, const json_t *root, struct drafts *drafts,
    struct hooks_status *status)
{
	char *path = hooks_client_path(client, HOOKS_TRUST_FILE);
	struct error err;
	struct draft *file = drafts_open(drafts, path, "", &err);
	json_t *config =
	    file != NULL ? toml_parse(path, buf_text(&file->text), file->text.length, &err) : NULL;

	if (config == NULL)
		status->unreadable = xstrdup(err.message);
	for (struct hooks_place place = { 0 };
	     hooks_settings_next(client, config, client->events[0].name, &place);)
		status->other_hooks++;
	for (const struct hooks_event *event = client->events; event->name != NULL; event++) {
		struct hooks_place place = { 0 };

		while (hooks_settings_next(client, root, event->name, &place)) {
			json_t *words = hooks_settings_words(client, place.hook);

			if (words != NULL && !hooks_trust_holds(config, event->name, &place))
				status->is_untrusted = true;
			json_decref(words);
		}
	}
	json_decref(config);
	free(path);
}

/* Returns the words of our before-tool hook, or NULL. */
static json_t *
read_settings(const struct hooks_client *client, struct draft *file, struct drafts *drafts,
    struct hooks_status *status)
{
	struct hooks_place place = { 0 };
	struct error err;
	json_t *root = draft_json_parse(file, &err), *ours = NULL;

	if (root == NULL)
		status->unreadable = xstrdup(err.message);
	while (hooks_settings_next(client, root, client->events[0].name, &place)) {
		json_t *words = hooks_settings_words(client, place.hook);

		status->other_hooks += words == NULL;
		if (ours == NULL)
			ours = json_incref(words);
		json_decref(words);
	}
	if (ours != NULL) {
		status->is_incomplete = hooks_settings_edit(client, file, NULL, ours, &err) == -1 ||
		    draft_is_pending(file);
		if (client->has_trust)
			read_trust(client, root, drafts, status);
	}
	json_decref(root);
	return ours;
}

void
hooks_status_read(const char *name, struct hooks_status *status)
{
	const struct hooks_client *client = hooks_client_find(name);
	struct drafts drafts = { 0 };
	struct error err;
	json_t *words = NULL;

	*status = (struct hooks_status){ .file = hooks_client_path(client, client->file) };
	struct draft *file = drafts_open(&drafts, status->file, "", &err);
	if (file == NULL)
		status->unreadable = xstrdup(err.message);
	else if (client->shape == HOOKS_PLUGIN)
		words = hooks_plugin_words(buf_text(&file->text));
	else
		words = read_settings(client, file, &drafts, status);
	if (words != NULL) {
		status->is_installed = true;
		status->program = xstrdup(json_string_value(json_array_get(words, 0)));
		status->hub_url = xstrdup_or_null(hooks_words_flag(words, "--hub"));
		status->state_dir = xstrdup_or_null(hooks_words_flag(words, "--state-dir"));
		status->is_incomplete |= hooks_own_file_is_stale(client, words);
		status->ignored_because = hooks_why_ignored(client, file, &status->ignored_fix);
		if (client->shares_folder)
			status->other_hooks += count_neighbours(client, status->file);
	}
	json_decref(words);
	drafts_clear(&drafts);
}

void
hooks_status_clear(struct hooks_status *status)
{
	free(status->file);
	free(status->unreadable);
	free(status->ignored_because);
	free(status->program);
	free(status->hub_url);
	free(status->state_dir);
	*status = (struct hooks_status){ 0 };
}

bool
hooks_are_installed(const char *name)
{
	struct hooks_status status;

	if (hooks_client_find(name) == NULL)
		return false;
	hooks_status_read(name, &status);
	bool is_installed = status.is_installed;

	hooks_status_clear(&status);
	return is_installed;
}
