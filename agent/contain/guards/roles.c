#include "agent/contain/guards/roles.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unicase.h>

#include "agent/contain/guards/entries.h"
#include "lib/os/path.h"
#include "lib/text.h"

/* Those that start with a dot, without it. */
static const char *const tool_names[] = { "agents", "aider.conf.yml", "amazonq", "claude", "codex",
	"continue", "crush.json", "cursor", "devcontainer", "devcontainer.json", "dir-locals.el",
	"direnv", "envrc", "exrc", "gemini", "helix", "husky", "idea", "junie", "kilocode", "kiro",
	"lazy.lua", "mcp.json", "nvim.lua", "nvimrc", "opencode", "qwen", "roo", "signalbox",
	"trae", "vscode", "windsurf", "zed", NULL };
static const char *const github_names[] = { "copilot", "hooks", "mcp.json", NULL };

static const char *const package_folders[] = { ".build", ".cache", ".pnpm-store", ".terraform",
	".tox", ".venv", ".yarn", "_build", "_deps", "bower_components", "deps", "dist-packages",
	"node_modules", "pods", "site-packages", "target", "vendor", NULL };

const char *const home_names[] = { ".bash_aliases", ".bash_login", ".bash_logout", ".bash_profile",
	".bashrc", ".config", ".copilot", ".emacs", ".gitconfig", ".profile", ".ssh", ".tmux.conf",
	".vimrc", ".xprofile", ".zlogin", ".zlogout", ".zprofile", ".zshenv", ".zshrc", NULL };

/* The entries of a git directory that matter. All of a folder has its role, if `holds`. */
static const struct git_name {
	const char *name;
	enum role_kind kind;
	bool holds;
} git_names[] = {
	{ "branches", ROLE_FIXED, true },
	{ "commondir", ROLE_POINTER },
	{ "config", ROLE_CONFIG },
	{ "config.lock", ROLE_CONFIG_LOCK },
	{ "config.worktree", ROLE_CONFIG },
	{ "config.worktree.lock", ROLE_CONFIG_LOCK },
	{ "gitdir", ROLE_POINTER },
	{ "glab-cli", ROLE_FIXED, true }, /* glab's settings, which can name another host */
	{ "hooks", ROLE_FIXED, true },
	{ "index.lock", ROLE_INDEX_LOCK },
	{ "info", ROLE_DATA },
	{ "modules", ROLE_DATA },
	{ "objects", ROLE_DATA },
	{ "rebase-merge", ROLE_REBASE, true },
	{ "remotes", ROLE_FIXED, true },
	{ "sequencer", ROLE_REBASE, true },
	{ ASIDE_NAME, ROLE_OURS, true },
	{ "worktrees", ROLE_DATA },
};

/* One name of a path. */
struct step {
	const char *start, *end;
	char name[NAME_MAX + 1]; /* folded */
};

static bool
is_listed(const char *name, const char *const *list)
{
	for (; *list != NULL; list++)
		if (name[0] == (*list)[0] && strcmp(name, *list) == 0)
			return true;
	return false;
}

/* A file system that ignores case also takes "ſ" for "s", and may skip invisible characters. */
static size_t
fold_unicode(char *name, size_t length)
{
	size_t size = 0, kept = 0;
	uint32_t codepoint;

	if (!utf8_valid(name, length))
		return length;
	char *folded = xcheck(u8_casefold((uint8_t *)name, length, NULL, NULL, NULL, &size));
	for (size_t at = 0, width; at < size; at += width) {
		width = utf8_decode(folded + at, size - at, &codepoint);
		if (codepoint >= 0x80 && unicode_is_invisible(codepoint))
			continue;
		/* Only the end of a long name matters. */
		if (kept == NAME_MAX)
			memmove(name, name + 1, --kept);
		name[kept++] = folded[at];
	}
	free(folded);
	return kept;
}

/* Reads the name at `at`, or after the slash there. At the end of the path the name is empty. */
static bool
step_to(struct step *step, const char *at)
{
	size_t length = 0;
	bool ascii = true;

	step->start = at += *at == '/';
	for (; *at != '\0' && *at != '/'; at++) {
		ascii &= (unsigned char)*at < 0x80;
		if (length < NAME_MAX)
			step->name[length++] = (char)(*at >= 'A' && *at <= 'Z' ? *at | 0x20 : *at);
	}
	step->end = at;
	if (!ascii)
		length = fold_unicode(step->name, length);
	/* Those of Windows drop these. */
	while (length > 0 && (step->name[length - 1] == '.' || step->name[length - 1] == ' '))
		length--;
	step->name[length] = '\0';
	return at != step->start;
}

static bool
is_named(const struct step *step, const char *name)
{
	return step->name[0] == name[0] && strcmp(step->name, name) == 0;
}

static bool
is_last(const struct step *step)
{
	return *step->end == '\0';
}

static const struct git_name *
find_git_name(const struct step *step)
{
	for (size_t i = 0; i < COUNT_OF(git_names); i++)
		if (is_named(step, git_names[i].name))
			return &git_names[i];
	return NULL;
}

static enum role_kind
kind_of_git_entry(const struct step *step, bool *is_shell)
{
	const struct git_name *known = find_git_name(step);
	struct step next;

	if (known == NULL)
		return ROLE_DATA;
	if (!step_to(&next, step->end)) {
		*is_shell = known->kind == ROLE_FIXED;
		return known->kind;
	}
	if (is_named(step, "hooks") && is_last(&next) && text_ends_with(next.name, ".sample"))
		return ROLE_DATA;
	if (is_named(step, "objects") && is_named(&next, "info") && step_to(&next, next.end))
		return text_ends_with(next.name, "alternates") ? ROLE_FIXED : ROLE_DATA;
	if (is_named(step, "info") && is_named(&next, "attributes"))
		return ROLE_FIXED;
	if (is_named(step, "worktrees") && is_last(&next))
		return ROLE_WORKTREE;
	return known->holds ? known->kind : ROLE_DATA;
}

/* `at` is where the git directory's own path ends. */
static void
find_git_role(const char *path, const char *at, struct role *role)
{
	struct step step;
	bool in_modules = false, after_refs = false;

	role->git_length = (size_t)(at - path);
	role->kind = ROLE_DATA;
	while (step_to(&step, at)) {
		bool nests = is_named(&step, "modules") || is_named(&step, "worktrees");

		if (!after_refs || !is_named(&step, "remotes"))
			role->kind = kind_of_git_entry(&step, &role->is_shell);
		if (role->kind != ROLE_DATA) {
			role->git_length =
			    role->kind == ROLE_WORKTREE ? strlen(path) : (size_t)(at - path);
			role->is_own &= role->kind != ROLE_WORKTREE;
			return;
		}
		/* A submodule's name may hold slashes, so any folder there may be a git directory.
		 */
		in_modules |= is_named(&step, "modules");
		after_refs = is_named(&step, "refs");
		if (!in_modules && !nests)
			return;
		if (nests && !is_last(&step)) {
			role->is_own = false;
			step_to(&step, step.end);
			role->git_length = (size_t)(step.end - path);
		}
		at = step.end;
	}
}

struct role
role_in_git_directory(const char *path)
{
	struct role role = { 0 };

	find_git_role(path, path, &role);
	return role;
}

/* What else makes a repository can be added unseen, so the HEAD alone counts. */
static bool
holds_head(const char *folder, const char *end)
{
	char path[PATH_MAX];
	struct stat info;

	if (snprintf(path, sizeof(path), "%.*s/HEAD", (int)(end - folder), folder) >= PATH_MAX)
		return true;
	return lstat(path, &info) == 0 && !S_ISDIR(info.st_mode);
}

/* Whether the folder can also be reached with its last letter in the other case. */
static bool
ignores_case(const char *folder)
{
	char *other = xstrdup(folder), *letter = other + strlen(other);
	struct stat info;

	while (letter > other && ((*letter | 0x20) < 'a' || (*letter | 0x20) > 'z'))
		letter--;
	*letter ^= 0x20;
	bool ignores = letter > other && lstat(other, &info) == 0;
	free(other);
	return ignores;
}

static bool
is_tool(const struct step *step, bool *is_shell)
{
	struct step next;

	if (step->name[0] != '.')
		return is_named(step, "opencode.json") || is_named(step, "opencode.jsonc") ||
		    text_ends_with(step->name, ".code-workspace");
	step_to(&next, step->end);
	if (is_named(step, ".github") && is_last(step))
		return *is_shell = true;
	if (is_named(step, ".github"))
		return is_listed(next.name, github_names);
	if (is_named(step, ".claude") && is_named(&next, "worktrees") && !is_last(&next))
		return false;
	if ((is_named(step, ".vscode") && is_named(&next, "extensions.json")) ||
	    (is_named(step, ".agents") && text_ends_with(next.name, ".md")))
		return !is_last(&next);
	if (is_named(step, ".vscode") || is_named(step, ".agents"))
		*is_shell = is_last(step);
	if (is_named(step, ".claude"))
		*is_shell = is_last(step) || is_named(&next, "worktrees");
	return is_listed(step->name + 1, tool_names) ||
	    text_ends_with(step->name, ".code-workspace");
}

static bool
is_start_up_file(const struct reach *reach, const char *path)
{
	struct step step;

	return path_is_within(reach->home, reach->root) && path_is_within(path, reach->home) &&
	    step_to(&step, path + strlen(reach->home)) && is_listed(step.name, home_names);
}

bool
role_is_package_folder(const char *name)
{
	struct step step;

	return step_to(&step, name) && is_listed(step.name, package_folders);
}

struct role
role_of(const struct reach *reach, const char *path)
{
	const char *top = path, *git = NULL;
	struct role role = { 0 }, bare = { 0 };
	struct step step;

	if (reach->git_directory != NULL && path_is_within(path, reach->git_directory) &&
	    !path_is_within(reach->root, reach->git_directory))
		git = top = path + strlen(reach->git_directory);
	else if (path_is_within(path, reach->root))
		top = path + strlen(reach->root);
	if (is_start_up_file(reach, path))
		return (struct role){ .kind = ROLE_TOOL, .is_own = true };
	role.is_own = git != NULL;
	for (const char *at = top; step_to(&step, at); at = step.end) {
		if (step.name[0] == '.' && text_starts_with(step.name, ENTRY_COPY_PREFIX))
			return (struct role){ .kind = ROLE_OURS };
		if (is_named(&step, ".git")) {
			git = step.end;
			role.is_own = at == top;
		} else if (git != NULL) {
			continue;
		} else if (!role.in_package && is_tool(&step, &role.is_shell)) {
			role.kind = ROLE_TOOL;
			role.is_own = at == top;
			return role;
		} else if (bare.kind <= ROLE_REBASE && find_git_name(&step) != NULL &&
		    holds_head(path, at)) {
			find_git_role(path, at, &bare);
		}
		role.in_package |= is_listed(step.name, package_folders) && !is_last(&step);
		role.is_head = git == NULL && is_last(&step) && is_named(&step, "head") &&
		    (strcmp(step.start, "HEAD") == 0 || ignores_case(reach->root));
	}
	if (git == NULL) {
		bare.in_package = role.in_package;
		bare.is_head = role.is_head;
		bare.is_bare = bare.kind != ROLE_NONE;
		return bare;
	}
	find_git_role(path, git, &role);
	if (*git == '\0')
		role.kind = ROLE_DOT_GIT;
	/* .gitmodules can name any folder under modules/, also one whose files have other roles. */
	if (text_ends_with(git, "/HEAD") &&
	    (role.kind == ROLE_REBASE || text_ends_with(git, "/modules/HEAD") ||
		text_ends_with(git, "/worktrees/HEAD")))
		role.kind = ROLE_FIXED;
	return role;
}
