#include "protocol/facts_observe.h"

#include <dirent.h>
#include <fts.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/facts.h"
#include "protocol/git/hooks.h"
#include "protocol/git/index.h"
#include "protocol/git/remotes.h"
#include "protocol/git/repository.h"
#include "protocol/secrets/credentials.h"
#include "protocol/secrets/secrets.h"

/* Folders are read on an event loop, so one call may look at only so many directory entries. */
#define MAX_ENTRIES_READ 50000
#define COST_OF_OPENING 10
#define COST_OF_SETTINGS 2000

static long entries_left;

/* A name that is not UTF-8 has no faithful form in JSON, so it counts as unknown. */
static json_t *
exact_text(const char *text)
{
	return text != NULL && utf8_valid(text, strlen(text)) ? json_string(text) : json_null();
}

static json_t *
observe_path(const char *root UNUSED, const char *path)
{
	char *real = path_resolve(path);
	json_t *value = exact_text(real);

	free(real);
	return value;
}

static void *
open_counted(const char *path)
{
	return (entries_left -= COST_OF_OPENING) > 0 ? opendir(path) : NULL;
}

static struct dirent *
read_counted(void *listing)
{
	return --entries_left > 0 ? readdir(listing) : NULL;
}

static void
close_counted(void *listing)
{
	closedir(listing);
}

static json_t *
observe_glob(const char *root, const char *pattern)
{
	glob_t found = { .gl_opendir = open_counted,
		.gl_readdir = read_counted,
		.gl_closedir = close_counted,
		.gl_stat = stat,
		.gl_lstat = lstat };
	int status = glob(pattern, GLOB_ALTDIRFUNC, NULL, &found);
	bool known = (status == 0 || status == GLOB_NOMATCH) && entries_left > 0 &&
	    found.gl_pathc <= FACT_GLOB_MAX_MATCHES;
	json_t *matches = json_array();

	for (size_t i = 0; known && i < found.gl_pathc; i++) {
		json_t *name = exact_text(found.gl_pathv[i]);
		known = !json_is_null(name);
		json_array_append_new(
		    matches, json_build("[o,o]", name, observe_path(root, found.gl_pathv[i])));
	}
	globfree(&found);
	if (known)
		return matches;
	json_decref(matches);
	return json_null();
}

static int
compare_entries(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static json_t *
observe_links(const char *root, const char *path)
{
	FTS *walk = xcheck(fts_open(
	    (char *[]){ (char *)path, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, compare_entries));
	json_t *targets = json_array();

	for (FTSENT *entry; --entries_left > 0 && (entry = fts_read(walk)) != NULL;) {
		if (entry->fts_info != FTS_SL)
			continue;
		json_t *target = observe_path(root, entry->fts_path);

		if (json_is_string(target) && path_is_within(json_string_value(target), root))
			fts_set(walk, entry, FTS_FOLLOW);
		json_array_append_new(targets, target);
		entries_left -= COST_OF_OPENING;
	}
	fts_close(walk);
	if (entries_left > 0)
		return targets;
	json_decref(targets);
	return json_null();
}

static bool
holds_secrets(const char *file)
{
	const char *home = path_home();

	return secrets_in_file(file) ||
	    (path_is_within(file, home) && credentials_in_home(file + strlen(home) + 1));
}

static json_t *
observe_secrets_below(const char *root UNUSED, const char *path)
{
	FTS *walk = xcheck(fts_open(
	    (char *[]){ (char *)path, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, compare_entries));
	json_t *files = json_array();

	for (FTSENT *entry; --entries_left > 0 && (entry = fts_read(walk)) != NULL;) {
		if (entry->fts_level == FTS_ROOTLEVEL)
			continue;
		if (entry->fts_info == FTS_D &&
		    (secrets_skips_folder(entry->fts_name) || text_equal(entry->fts_name, ".git")))
			fts_set(walk, entry, FTS_SKIP);
		else if (entry->fts_info == FTS_F && holds_secrets(entry->fts_path))
			json_array_append_new(files, json_text(entry->fts_path));
	}
	fts_close(walk);
	if (entries_left > 0 && json_array_size(files) <= FACT_SECRETS_MAX_FILES)
		return files;
	json_decref(files);
	return json_null();
}

static json_t *
observe_repository(const char *root, const char *directory)
{
	char *folder = path_resolve(directory);
	json_t *top = folder != NULL ? NULL : json_null();

	while (top == NULL) {
		char *parent = path_parent(folder);

		if (git_top_marker(folder) != 0)
			top = exact_text(folder);
		else if (text_equal(parent, folder))
			top = json_text(root);
		free(folder);
		folder = parent;
	}
	free(folder);
	return top;
}

static json_t *
observe_folder(const char *root UNUSED, const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 ? json_boolean(S_ISDIR(status.st_mode)) : json_null();
}

static json_t *
observe_hooks(const char *root UNUSED, const char *directory)
{
	return (entries_left -= COST_OF_SETTINGS) > 0 ? git_hooks_observe(directory) : json_null();
}

static json_t *
observe_remotes(const char *root, const char *directory)
{
	return (entries_left -= COST_OF_SETTINGS) > 0 ? git_remotes_observe(root, directory)
						      : json_null();
}

static json_t *
observe_tracked(const char *root, const char *path)
{
	if (access(path, F_OK) == -1)
		return json_false();
	if ((entries_left -= COST_OF_SETTINGS) <= 0)
		return json_null();

	char *parent = path_parent(path);
	json_t *top = observe_repository(root, parent);
	json_t *tracked =
	    json_is_string(top) ? git_index_observe(json_string_value(top), path) : json_null();

	json_decref(top);
	free(parent);
	return tracked;
}

static json_t *
observe_each(
    const char *root, json_t *assumed, json_t *(*observe)(const char *root, const char *key))
{
	json_t *observed = json_object(), *value;
	const char *key;

	json_object_foreach(assumed, key, value)
		json_object_set_new(observed, key, observe(root, key));
	return observed;
}

/* A word such as /api/users may be no path at all. */
static bool
is_closed(const struct tool_facts *tool, const char *path)
{
	return tool->may_read != NULL && !tool->cannot_contain &&
	    (path_is_within(path, path_home()) || access(path, F_OK) == 0) &&
	    !tool->may_read(tool->arg, path);
}

static bool
is_guarded(const struct tool_facts *tool, const char *path)
{
	return tool->is_guarded != NULL && tool->is_guarded(tool->arg, path);
}

/* Only what was taken to be open is looked up: the call may no longer say what its caller sees. */
static json_t *
observe_limit(const struct tool_facts *tool, json_t *assumed,
    bool (*applies)(const struct tool_facts *tool, const char *path))
{
	json_t *observed = json_object(), *value;
	const char *path;

	json_object_foreach(assumed, path, value)
		json_object_set_new(
		    observed, path, json_boolean(json_is_true(value) || applies(tool, path)));
	return observed;
}

static json_t *
observe_scratch(const struct tool_facts *tool, json_t *assumed)
{
	json_t *observed = json_object(), *value;
	const char *path;

	json_object_foreach(assumed, path, value)
		json_object_set_new(observed, path,
		    json_boolean(tool->is_scratch != NULL && tool->is_scratch(tool->arg, path)));
	return observed;
}

/* A fact that this version does not know is null, so the hub's assumption is never confirmed. */
static json_t *
observe_one(const char *root, const struct tool_facts *tool, const char *name, json_t *assumed)
{
	if (strcmp(name, FACT_CWD) == 0)
		return json_text(tool->cwd != NULL ? tool->cwd : root);
	if (strcmp(name, FACT_SANDBOX) == 0)
		return json_boolean(!tool->sandbox_lifted);
	if (strcmp(name, FACT_HAS_SANDBOX) == 0)
		return json_boolean(!tool->has_no_sandbox);
	if (strcmp(name, FACT_CONTAINED) == 0)
		return json_boolean(!tool->cannot_contain);
	if (strcmp(name, FACT_SECRET_FILE) == 0)
		return json_text(tool->secret_file);
	if (strcmp(name, FACT_PROGRAM) == 0)
		return json_integer((json_int_t)tool->program);
	if (strcmp(name, FACT_QUESTION) == 0)
		return json_integer((json_int_t)tool->question);
	if (strcmp(name, FACT_SECRET_INPUT) == 0)
		return json_boolean(!tool->takes_plain_input);
	if (strcmp(name, FACT_SHELL_INPUT) == 0)
		return json_boolean(tool->reaches_shell);
	if (strcmp(name, FACT_COMMAND) == 0)
		return json_text(tool->command);
	if (strcmp(name, FACT_FILE) == 0)
		return json_text(tool->file);
	if (strcmp(name, FACT_PATHS) == 0)
		return observe_each(root, assumed, observe_path);
	if (strcmp(name, FACT_GLOBS) == 0)
		return observe_each(root, assumed, observe_glob);
	if (strcmp(name, FACT_LINKS) == 0)
		return observe_each(root, assumed, observe_links);
	if (strcmp(name, FACT_SECRETS_BELOW) == 0)
		return observe_each(root, assumed, observe_secrets_below);
	if (strcmp(name, FACT_SEARCHED) == 0 && tool->searched != NULL)
		return json_incref(tool->searched);
	if (strcmp(name, FACT_REPOSITORIES) == 0)
		return observe_each(root, assumed, observe_repository);
	if (strcmp(name, FACT_FOLDERS) == 0)
		return observe_each(root, assumed, observe_folder);
	if (strcmp(name, FACT_HOOKS) == 0)
		return observe_each(root, assumed, observe_hooks);
	if (strcmp(name, FACT_REMOTES) == 0)
		return observe_each(root, assumed, observe_remotes);
	if (strcmp(name, FACT_TRACKED) == 0)
		return observe_each(root, assumed, observe_tracked);
	if (strcmp(name, FACT_CLOSED) == 0)
		return observe_limit(tool, assumed, is_closed);
	if (strcmp(name, FACT_SCRATCH) == 0)
		return observe_scratch(tool, assumed);
	if (strcmp(name, FACT_GUARDED) == 0)
		return observe_limit(tool, assumed, is_guarded);
	return json_null();
}

void
tool_facts_clear(struct tool_facts *facts)
{
	free(facts->cwd);
	free(facts->command);
	free(facts->file);
	free(facts->secret_file);
	*facts = (struct tool_facts){ 0 };
}

json_t *
facts_observe(const char *root, const struct tool_facts *tool, const json_t *assumed)
{
	json_t *observed = json_object(), *value;
	const char *name;

	/* Under a directory whose name JSON cannot carry, no path can be vouched for. */
	bool unnamed = tool->cwd != NULL && !utf8_valid(tool->cwd, strlen(tool->cwd));

	entries_left = unnamed ? 0 : MAX_ENTRIES_READ;
	json_object_foreach((json_t *)assumed, name, value)
		json_object_set_new(observed, name, observe_one(root, tool, name, value));
	if (unnamed)
		json_object_foreach(json_object_get(observed, FACT_PATHS), name, value)
			json_object_set_new(
			    json_object_get(observed, FACT_PATHS), name, json_null());
	return observed;
}
