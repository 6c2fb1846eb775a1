/* A client's own notes, plans and skills, which are no matter for the policy. */
#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/hook/clients/map.h"
#include "lib/glob.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/secrets/secrets.h"

static const struct own_folder shared_folders[] = {
	{ "", ".agents", "skills/**" },
	{ "", ".claude", "skills/**" },
	{ 0 },
};

static char *
real_root(const struct own_folder *folder)
{
	const char *base = NULL;

	for (const char *at = folder->variables; *at != '\0' && !text_starts_with(base, "/");) {
		char *name = xstrndup(at, strcspn(at, "|"));

		base = getenv(name);
		at += strlen(name) + (at[strlen(name)] == '|');
		free(name);
	}
	char *root = text_starts_with(base, "/")
	    ? xstrdup(base)
	    : path_absolute(folder->fallback, path_home(), path_home());
	char *real = path_resolve(root);

	free(root);
	return real;
}

static bool
matches(const char *glob, const json_t *names, const char *path)
{
	const char *mark = strchr(glob, '@');
	bool found = mark == NULL && glob_matches(glob, path, GLOB_BYTES);

	for (size_t i = 0; mark != NULL && i < json_array_size(names) && !found; i++) {
		const char *name = json_string_value(json_array_get(names, i));
		char *filled = xasprintf("%.*s%s%s", (int)(mark - glob), glob, name, mark + 1);

		found = strpbrk(name, "*?[\\/") == NULL && glob_matches(filled, path, GLOB_BYTES);
		free(filled);
	}
	return found;
}

/* Only the root may be reached through links, as a command could plant one below it in /tmp. */
static bool
is_in(const struct tool_use *use, const struct own_folder *folder, const char *real, bool writes)
{
	const struct hook_client *client = use->event->client;
	bool found = false;

	for (; folder != NULL && folder->glob != NULL && !found; folder++) {
		char *root = folder->writable || !writes ? real_root(folder) : NULL;

		if (root != NULL && text_starts_with(real, root) && real[strlen(root)] == '/') {
			json_t *names = json_array();

			if (strchr(folder->glob, '@') != NULL)
				client->own_names(use->event, names);
			found = matches(folder->glob, names, real + strlen(root) + 1);
			json_decref(names);
		}
		free(root);
	}
	return found;
}

bool
use_is_own_file(const struct tool_use *use, const char *path, bool writes)
{
	char *real = path_resolve(path);
	struct stat info = { 0 };

	if (real == NULL)
		return false;
	/* A file's second name could be anywhere. */
	bool is_plain = stat(real, &info) == -1 || S_ISDIR(info.st_mode) ||
	    (S_ISREG(info.st_mode) && info.st_nlink == 1);
	char *entry = S_ISDIR(info.st_mode) ? path_join(real, "any") : xstrdup(real);
	char *project = use->event->project != NULL ? path_resolve(use->event->project) : NULL;
	/* The person may be working on a skill, and keep its keys there. */
	bool is_own = is_plain && !secrets_in_file(entry) &&
	    (project == NULL || !path_is_within(real, project)) &&
	    (is_in(use, use->event->client->own_folders, entry, writes) ||
		is_in(use, shared_folders, entry, writes));

	free(project);
	free(entry);
	free(real);
	return is_own;
}

void
names_add_slug(json_t *names, const char *path)
{
	struct buf slug = { 0 };

	for (const char *at = path; *at != '\0'; at++)
		if (!utf8_is_continuation(*at))
			buf_putc(&slug, isalnum((unsigned char)*at) ? *at : '-');
	json_array_append_new(names, json_take_buf(&slug));
}

void
names_add_from_transcript(json_t *names, const struct hook_event *event, const char *parent)
{
	const char *last = NULL;

	for (const char *at = json_get_or_empty(event->payload, "transcript_path");
	     (at = strstr(at, parent)) != NULL; at++)
		last = at + strlen(parent);
	if (last != NULL)
		json_array_append_new(names, json_bytes(last, strcspn(last, "/")));
}
