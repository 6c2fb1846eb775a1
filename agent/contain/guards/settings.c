#include "agent/contain/guards/settings.h"

#include <fnmatch.h>
#include <string.h>

#include "agent/contain/guards/pointers.h"
#include "lib/format/git_config.h"
#include "lib/text.h"
#include "protocol/git/remotes.h"

#define MAX_REMOTES 256
#define SHOWN_KEY_MAX_BYTES 120
#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

/* Whatever their values, these run nothing, name no file and choose no host. */
static const char *const always[] = { "advice.*", "am.threeway", "apply.whitespace", "author.email",
	"author.name", "branch.*.description", "branch.*.gh-merge-base", "branch.*.merge",
	"branch.*.rebase", "branch.*.vscode-merge-base", "branch.autosetupmerge",
	"branch.autosetuprebase", "branch.sort", "color.*", "column.*", "commit.cleanup",
	"commit.gpgsign", "commit.verbose", "committer.email", "committer.name", "core.abbrev",
	"core.autocrlf", "core.commitgraph", "core.compression", "core.eol", "core.filemode",
	"core.ignorecase", "core.logallrefupdates", "core.longpaths", "core.precomposeunicode",
	"core.preloadindex", "core.quotepath", "core.repositoryformatversion", "core.safecrlf",
	"core.sparsecheckout", "core.sparsecheckoutcone", "core.symlinks", "core.untrackedcache",
	"core.whitespace", "diff.algorithm", "diff.colormoved", "diff.context",
	"diff.mnemonicprefix", "diff.noprefix", "diff.renamelimit", "diff.renames",
	"extensions.relativeworktrees", "extensions.worktreeconfig", "feature.manyfiles",
	"fetch.prune", "gc.auto", "gc.autodetach", "grep.linenumber", "index.sparse",
	"index.version", "init.defaultbranch", "lfs.repositoryformatversion", "log.date",
	"log.decorate", "log.follow", "maintenance.auto", "merge.conflictstyle", "merge.ff",
	"merge.renamelimit", "pull.ff", "pull.rebase", "push.autosetupremote", "rebase.autosquash",
	"rebase.autostash", "rebase.updaterefs", "rerere.autoupdate", "rerere.enabled",
	"status.branch", "status.short", "status.showuntrackedfiles", "submodule.*.active",
	"submodule.*.branch", "submodule.active", "tag.gpgsign", "tag.sort", "user.email",
	"user.name", "user.useconfigonly", NULL };

static const char *const of_a_clone[] = { "core.bare", "remote.*.fetch", "remote.*.mirror",
	"remote.*.partialclonefilter", "remote.*.promisor", "remote.*.tagopt",
	GIT_CLONED_CONTAINED_KEY, NULL };
static const char *const formats[] = { "extensions.objectformat", "extensions.refstorage", NULL };
static const char *const naming_a_remote[] = { "branch.*.pushremote", "branch.*.remote",
	"checkout.defaultremote", "remote.pushdefault", NULL };

/* Any other scheme names a helper program. */
static const char *const schemes[] = { "file://*", "git://*", "http://*", "https://*", "ssh://*",
	NULL };
static const char *const updates[] = { "checkout", "merge", "none", "rebase", NULL };
static const char *const single_pushes[] = { "current", "nothing", "simple", "upstream", NULL };

/* One text of the file. */
struct version {
	const struct settings_owner *owner;
	struct git_config config;
	const char *remotes[MAX_REMOTES]; /* the keys of their URLs */
	size_t remote_count;
	size_t at;
};

static bool
matches(const char *pattern, const char *text)
{
	return pattern[0] == text[0] && fnmatch(pattern, text, 0) == 0;
}

static bool
is_among(const char *text, const char *const *patterns)
{
	while (*patterns != NULL && !matches(*patterns, text))
		patterns++;
	return *patterns != NULL;
}

static bool
is_plain_url(const char *url)
{
	size_t scheme = strspn(url, LETTERS_AND_DIGITS "+-.");

	if (url[0] == '-' || strstr(url, "://-") != NULL || !text_is_printable(url) ||
	    text_starts_with(url + scheme, "::"))
		return false;
	return !text_starts_with(url + scheme, "://") || is_among(url, schemes);
}

/* git takes any other name for a URL or a path. */
static bool
has_url(const struct version *version, const char *name, size_t length)
{
	for (size_t i = 0; i < version->remote_count; i++) {
		const char *rest = version->remotes[i] + strlen("remote.");

		if (strncmp(rest, name, length) == 0 && strcmp(rest + length, ".url") == 0)
			return true;
	}
	return false;
}

static bool
is_harmless(const struct version *version, const struct git_setting *setting)
{
	const struct settings_owner *owner = version->owner;
	const char *key = setting->key, *value = setting->value;

	if (is_among(key, always) || (owner->is_new && is_among(key, of_a_clone)))
		return true;
	if (value == NULL)
		return false;
	if (is_among(key, naming_a_remote))
		return strcmp(value, ".") == 0 || has_url(version, value, strlen(value));
	if (is_among(key, formats))
		return owner->is_new && value[strspn(value, LETTERS_AND_DIGITS)] == '\0';
	if (matches("remote.*.url", key))
		return owner->is_new && is_plain_url(value);
	/* Any setting makes a remote of its name, which `git fetch --all` then tries. */
	if (matches("remote.*.fetch", key))
		return has_url(version, key + strlen("remote."),
			   strlen(key) - strlen("remote..fetch")) &&
		    text_starts_with(strchr(value, ':'), ":refs/remotes/") &&
		    strchr(value, ':') == strrchr(value, ':');
	/* Without it, git takes the URL from .gitmodules, which is not guarded. */
	if (matches("submodule.*.url", key))
		return is_plain_url(value);
	if (matches("submodule.*.update", key))
		return is_among(value, updates);
	if (strcmp(key, "push.default") == 0)
		return is_among(value, single_pushes);
	return strcmp(key, "core.worktree") == 0 &&
	    pointer_to_submodule_is_safe(owner->reach, owner->git_directory, value);
}

static bool
read_version(const struct buf *text, struct version *version)
{
	if (!git_config_parse(buf_text(text), text->length, &version->config))
		return false;
	for (size_t i = 0; i < version->config.count && version->remote_count < MAX_REMOTES; i++)
		if (matches("remote.*.url", version->config.settings[i].key))
			version->remotes[version->remote_count++] = version->config.settings[i].key;
	return true;
}

static const struct git_setting *
next_guarded(struct version *version)
{
	while (version->at < version->config.count) {
		const struct git_setting *setting = &version->config.settings[version->at++];

		if (!is_harmless(version, setting))
			return setting;
	}
	return NULL;
}

static bool
is_same(const struct git_setting *a, const struct git_setting *b)
{
	return a != NULL && b != NULL && strcmp(a->key, b->key) == 0 &&
	    (a->value == b->value || text_equal(a->value, b->value));
}

static bool
comes_later(const struct version *version, const struct git_setting *setting)
{
	for (size_t i = version->at; i < version->config.count; i++)
		if (is_same(&version->config.settings[i], setting))
			return true;
	return false;
}

/* The last of a key wins, so the guarded settings must also keep their order. */
static char *
compare(struct version *before, struct version *after)
{
	const struct git_setting *old, *new;

	do {
		old = next_guarded(before);
		new = next_guarded(after);
	} while (is_same(old, new));
	if (old == new)
		return NULL;
	bool removed = new == NULL || comes_later(before, new);
	char *key = text_escaped(removed ? old->key : new->key, SHOWN_KEY_MAX_BYTES);
	char *phrase = xasprintf(removed ? "removing %s from" : "setting %s in", key);

	free(key);
	return phrase;
}

char *
settings_objection(
    const struct settings_owner *owner, const struct buf *before, const struct buf *after)
{
	struct version old = { .owner = owner }, new = { .owner = owner };
	char *phrase = read_version(before, &old) && read_version(after, &new)
	    ? compare(&old, &new)
	    : xstrdup("writing settings that cannot be checked to");

	git_config_clear(&old.config);
	git_config_clear(&new.config);
	return phrase;
}

void
settings_mark_clone(struct buf *text)
{
	struct version version = { 0 };
	bool needs_mark = read_version(text, &version) && version.remote_count > 0;

	for (size_t i = 0; i < version.config.count; i++)
		needs_mark &= strcmp(version.config.settings[i].key, GIT_CLONED_CONTAINED_KEY) != 0;
	/* The last line may be unfinished, or end in a backslash. */
	if (needs_mark)
		buf_puts(text, "\n\n" GIT_CLONED_CONTAINED_TEXT);
	git_config_clear(&version.config);
}
