#include "agent/contain/guards/audit.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "agent/contain/guards/entries.h"
#include "agent/contain/guards/pointers.h"
#include "agent/contain/guards/roles.h"
#include "agent/contain/guards/settings.h"
#include "lib/format/git_config.h"
#include "lib/os/folder.h"
#include "lib/os/path.h"
#include "lib/text.h"

#define CONFIG_MAX_BYTES KIB(64)
#define TODO_MAX_BYTES MIB(1)
#define MAX_SAMPLES 64
#define SHOWN_PATH_MAX_BYTES 200

struct audit {
	const struct reach *reach;
	struct refusals *refusals; /* NULL if it only looks */
	const char *path;
	const char *found;
};

struct item {
	enum audit_subject subject;
	mode_t type; /* 0: there may be none */
	const char *path;
	size_t max_bytes;
	bool (*passes)(const struct audit *audit, const struct item *item, struct buf *text);
};

char *
audit_shown_path(const struct reach *reach, const char *path)
{
	if (path_is_within(path, reach->root) && path[strlen(reach->root)] == '/')
		path += strlen(reach->root) + 1;
	return text_escaped(path, SHOWN_PATH_MAX_BYTES);
}

static void
note(const struct audit *audit, const struct item *item, const char *what, const char *outcome)
{
	char *path = path_join(audit->path, item->path);
	char *shown = audit_shown_path(audit->reach, path);

	refusals_add(audit->refusals, REFUSAL_CONTAINED,
	    "leaving %s%s, which git would obey later (%s)", what, shown, outcome);
	free(shown);
	free(path);
}

static bool
config_passes(const struct audit *audit, const struct item *item, struct buf *text)
{
	struct settings_owner owner = { audit->reach, audit->path,
		.is_new = strcmp(item->path, "config") == 0 };
	char *objection = settings_objection(&owner, &(struct buf){ 0 }, text);
	bool passes = objection == NULL;

	free(objection);
	return passes;
}

static bool
pointer_passes(const struct audit *audit, const struct item *item, struct buf *text)
{
	return pointer_is_safe(audit->reach, audit->path, item->path, text);
}

/* Where the audit disarms, it passes with those lines changed. */
static bool
todo_passes(const struct audit *audit, const struct item *item, struct buf *text)
{
	struct buf safe = { 0 };

	if (strlen(buf_text(text)) != text->length)
		return false;
	for (const char *line = buf_text(text); *line != '\0';) {
		const char *word = line + strspn(line, " \t\r");
		size_t length = strcspn(line, "\n");

		length += line[length] == '\n';
		if (word[0] == 'x' || text_starts_with(word, "exec"))
			buf_puts(&safe, "# ");
		buf_append(&safe, line, length);
		line += length;
	}
	bool runs = safe.length != text->length;
	buf_free(text);
	*text = safe;
	if (runs && audit->refusals != NULL)
		note(audit, item, "exec lines in ", "they are now comments");
	return !runs || audit->refusals != NULL;
}

/* git runs git-merge-NAME, so a name with a slash is a program of the workspace's. */
static bool
strategy_passes(const struct audit *audit UNUSED, const struct item *item UNUSED, struct buf *text)
{
	return strchr(buf_text(text), '/') == NULL;
}

static bool
options_pass(const struct audit *audit UNUSED, const struct item *item UNUSED, struct buf *text)
{
	struct git_config options;
	bool passes = git_config_parse(buf_text(text), text->length, &options);

	for (size_t i = 0; i < options.count; i++)
		if (text_equal(options.settings[i].key, "options.strategy") &&
		    options.settings[i].value != NULL)
			passes &= strchr(options.settings[i].value, '/') == NULL;
	git_config_clear(&options);
	return passes;
}

/* A folder comes before what is in it. */
static const struct item items[] = {
	{ AUDIT_DOT_GIT, S_IFREG, ".git", POINTER_MAX_BYTES, pointer_passes },
	{ AUDIT_REPOSITORY, S_IFREG, "config", CONFIG_MAX_BYTES, config_passes },
	{ AUDIT_REPOSITORY, S_IFREG, "config.worktree", CONFIG_MAX_BYTES, config_passes },
	{ AUDIT_REPOSITORY, S_IFREG, "commondir", POINTER_MAX_BYTES, pointer_passes },
	{ AUDIT_WAY_BACK, S_IFREG, "gitdir", POINTER_MAX_BYTES, pointer_passes },
	{ AUDIT_REPOSITORY, S_IFDIR, "hooks" },
	{ AUDIT_REPOSITORY, S_IFDIR, "remotes" },
	{ AUDIT_REPOSITORY, S_IFDIR, "branches" },
	{ AUDIT_REPOSITORY, S_IFDIR, "glab-cli" },
	{ AUDIT_REPOSITORY, S_IFDIR, "modules" },
	{ AUDIT_REPOSITORY, S_IFDIR, "worktrees" },
	{ AUDIT_REPOSITORY, S_IFDIR, "info" },
	{ AUDIT_REPOSITORY, 0, "info/attributes" },
	{ AUDIT_REPOSITORY, S_IFDIR, "objects" },
	{ AUDIT_REPOSITORY, S_IFDIR, "objects/info" },
	{ AUDIT_REPOSITORY, 0, "objects/info/alternates" },
	{ AUDIT_REPOSITORY, 0, "objects/info/http-alternates" },
	{ AUDIT_REBASE, S_IFDIR, "rebase-merge" },
	{ AUDIT_REBASE, S_IFREG, "rebase-merge/git-rebase-todo", TODO_MAX_BYTES, todo_passes },
	{ AUDIT_REBASE, S_IFREG, "rebase-merge/strategy", KIB(1), strategy_passes },
	{ AUDIT_REBASE, S_IFDIR, "sequencer" },
	{ AUDIT_REBASE, S_IFREG, "sequencer/todo", TODO_MAX_BYTES, todo_passes },
	{ AUDIT_REBASE, S_IFREG, "sequencer/opts", CONFIG_MAX_BYTES, options_pass },
};

static bool
holds_only_samples(int folder, const char *name)
{
	DIR *listing = entry_list(folder, name);
	const char *entry = NULL;
	size_t count = 0;
	mode_t type;

	if (listing == NULL)
		return false;
	while ((entry = entry_next(listing, &type)) != NULL && count++ < MAX_SAMPLES &&
	    strcmp(name, "hooks") == 0 && text_ends_with(entry, ".sample"))
		continue;
	closedir(listing);
	return entry == NULL;
}

static bool
item_passes(const struct audit *audit, const struct item *item, int folder, const char *name)
{
	mode_t type = entry_type(folder, name);
	struct buf text = { 0 };

	if (type == 0)
		return errno == ENOENT;
	if (type != item->type)
		return item->subject == AUDIT_DOT_GIT && type == S_IFDIR;
	if (type == S_IFDIR)
		return role_in_git_directory(item->path).kind != ROLE_FIXED ||
		    holds_only_samples(folder, name);
	bool passes = entry_read(folder, name, item->max_bytes, &text) == 0 &&
	    item->passes(audit, item, &text) &&
	    (audit->refusals == NULL || entry_replace(folder, name, &text) == 0);
	buf_free(&text);
	return passes;
}

static void
disarm(const struct audit *audit, const struct item *item, int folder, const char *name)
{
	char aside[ENTRY_UNIQUE_BYTES], prefix[ENTRY_UNIQUE_BYTES];

	snprintf(aside, sizeof(aside), "%s.disarmed", name);
	if (entry_type(folder, aside) != 0) {
		snprintf(prefix, sizeof(prefix), "%s-", aside);
		entry_unique_name(prefix, aside);
	}
	char *outcome = renameat(folder, name, folder, aside) == 0
	    ? xasprintf("it is now %s", aside)
	    : xasprintf("it is still there: %s", strerror(errno));
	note(audit, item, "", outcome);
	free(outcome);
}

/* A command could hide a folder from the audit by its mode, and open it again later. */
static int
enter(const struct audit *audit, int folder, const char *name, size_t length, mode_t needed)
{
	char *copy = xstrndup(name, length);
	struct stat info;

	if (audit->refusals != NULL && fstatat(folder, copy, &info, AT_SYMLINK_NOFOLLOW) == 0 &&
	    S_ISDIR(info.st_mode) && (info.st_mode & needed) != needed)
		fchmodat(folder, copy, (info.st_mode | needed) & ALLPERMS, AT_SYMLINK_NOFOLLOW);
	int inner = openat(folder, copy, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	free(copy);
	return inner;
}

/* `rest` is what remains of the item's path in `folder`. */
static void
audit_item(struct audit *audit, const struct item *item, int folder, const char *rest)
{
	size_t length = strcspn(rest, "/");

	if (rest[length] == '/') {
		int inner = enter(audit, folder, rest, length, S_IRWXU);

		if (inner != -1) {
			audit_item(audit, item, inner, rest + length + 1);
			close(inner);
		}
	} else if (!item_passes(audit, item, folder, rest)) {
		audit->found = item->path;
		if (audit->refusals != NULL)
			disarm(audit, item, folder, rest);
	}
}

const char *
audit_find(const struct reach *reach, int folder, const char *path, unsigned subjects)
{
	struct audit audit = { .reach = reach, .path = path };

	for (size_t i = 0; i < COUNT_OF(items) && audit.found == NULL; i++)
		if (items[i].subject & subjects)
			audit_item(&audit, &items[i], folder, items[i].path);
	return audit.found;
}

bool
audit_passes(const struct reach *reach, const char *path, unsigned subjects)
{
	int folder = folder_open_nofollow(path, strlen(path), false);

	if (folder == -1)
		return errno != EACCES;
	bool passes = audit_find(reach, folder, path, subjects) == NULL;
	close(folder);
	return passes;
}

void
audit_disarm(
    const struct reach *reach, struct refusals *refusals, const char *path, unsigned subjects)
{
	struct audit audit = { .reach = reach, .refusals = refusals, .path = path };
	int folder = folder_open_nofollow("/", 1, false);

	for (const char *at = path; folder != -1 && *at++ == '/';) {
		size_t length = strcspn(at, "/");
		int inner =
		    enter(&audit, folder, at, length, at[length] == '/' ? S_IXUSR : S_IRWXU);

		close(folder);
		folder = inner;
		at += length;
	}
	if (folder == -1)
		return;
	for (size_t i = 0; i < COUNT_OF(items); i++)
		if (items[i].subject & subjects)
			audit_item(&audit, &items[i], folder, items[i].path);
	close(folder);
}
