/*
 * It errs towards finding a hook: every hooksPath counts, whichever would win, and every include,
 * whatever its condition.
 */
#include "protocol/git/hooks.h"

#include <string.h>
#include <unistd.h>

#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/git/repository.h"

#define MAX_FOLDERS 32

static const char *const names[] = { "applypatch-msg", "commit-msg", "post-applypatch",
	"post-checkout", "post-commit", "post-index-change", "post-merge", "post-receive",
	"post-rewrite", "post-update", "pre-applypatch", "pre-auto-gc", "pre-commit",
	"pre-merge-commit", "pre-push", "pre-rebase", "pre-receive", "prepare-commit-msg",
	"proc-receive", "push-to-checkout", "reference-transaction", "sendemail-validate",
	"update" };

struct search {
	struct git_reader reader;
	bool found[COUNT_OF(names)];
	int folders;
};

/* The search in one repository. */
struct visit {
	struct search *search;
	const char *top; /* where relative paths in its settings start */
	bool is_remote;
};

static void search_repository(struct search *search, const char *folder, bool is_remote);

static void
search_hooks(struct search *search, const char *folder)
{
	search->reader.unknown |= ++search->folders > MAX_FOLDERS;
	for (size_t i = 0; i < COUNT_OF(names) && !search->reader.unknown; i++) {
		char *hook = path_join(folder, names[i]);

		search->found[i] |= access(hook, X_OK) == 0;
		free(hook);
	}
}

static void
on_setting(void *arg, const struct git_setting *setting, bool is_certain UNUSED)
{
	const struct visit *visit = arg;
	struct search *search = visit->search;
	bool is_url = !visit->is_remote &&
	    (git_key_is(setting->key, "remote.*.url") ||
		git_key_is(setting->key, "remote.*.pushurl"));

	/* Since git 2.54 a hook can also be a command in the settings. */
	search->reader.unknown |= git_key_is(setting->key, "hook.*.command");
	if (setting->value == NULL || (!is_url && strcmp(setting->key, "core.hookspath") != 0))
		return;

	const char *written = is_url ? git_local_path(setting->value) : setting->value;
	char *path =
	    written != NULL ? git_setting_path(&search->reader, written, visit->top) : NULL;
	if (path != NULL && is_url)
		search_repository(search, path, true);
	else if (path != NULL)
		search_hooks(search, path);
	free(path);
}

static void
search_repository(struct search *search, const char *folder, bool is_remote)
{
	char *top = path_resolve(folder);
	struct git_repository repository = { 0 };

	search->reader.unknown |= top == NULL;
	while (top != NULL && !git_repository_open(&search->reader, top, &repository)) {
		char *next = NULL;

		/* For a remote, git tries NAME.git and no folder above. */
		if (is_remote && !text_ends_with(top, ".git"))
			next = xasprintf("%s.git", top);
		else if (!is_remote && strcmp(top, "/") != 0)
			next = path_parent(top);
		free(top);
		top = next;
	}
	if (top == NULL)
		return;

	/* The receiving side runs its hooks in the git directory. */
	struct visit visit = { search, is_remote ? repository.directory : top, is_remote };
	char *hooks = path_join(repository.common, "hooks");

	search_hooks(search, hooks);
	git_repository_read(&search->reader, &repository, on_setting, &visit);
	git_repository_clear(&repository);
	free(hooks);
	free(top);
}

json_t *
git_hooks_observe(const char *directory)
{
	struct search search = { 0 };

	search_repository(&search, directory, false);
	if (search.reader.unknown)
		return json_null();

	json_t *hooks = xcheck(json_array());
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (search.found[i])
			json_array_append_new(hooks, json_string(names[i]));
	return hooks;
}
