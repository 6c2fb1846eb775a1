#include "agent/tools/skills/index.h"

#include <dirent.h>
#include <fnmatch.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "agent/tools/common.h"
#include "agent/tools/files/nofollow.h"
#include "agent/tools/skills/description.h"
#include "lib/os/path.h"
#include "lib/text.h"

#define MAX_FOLDER_ENTRIES 2000
#define DESCRIPTION_SEARCH_BYTES KIB(16)

static const char *const workspace_folders[] = { ".opencode/skill", ".opencode/skills",
	".claude/skills", ".agents/skills" };

/* What may follow a skill's name, in order of precedence: folders come first. */
static const struct {
	const char *suffix, *type;
} layouts[] = {
	{ "/main.py", "python" },
	{ "/run.py", "python" },
	{ "/main.sh", "shell" },
	{ "/run.sh", "shell" },
	{ "/SKILL.md", "markdown" },
	{ "/skill.md", "markdown" },
	{ ".py", "python" },
	{ ".sh", "shell" },
	{ ".md", "markdown" },
};

/* The folders of skills, one after another. Set the first two members, and call next_dir(). */
struct skill_dir {
	const struct agent *agent;
	const char *only; /* the caller's, in place of all others; or NULL */
	char *path;
	char *user_folder; /* real */
	size_t next;       /* in workspace_folders */
	bool is_users;
};

char *
skill_index_user_folder(const struct agent *agent)
{
	return tools_path_setting(
	    agent, "skills_dir", "LMSTUDIO_AGENT_SKILLS_DIR", "~/.agents/skills");
}

/*
 * A link that a repository or a caller supplies may lead only to a file of the same kind, and not
 * out of the usual places.
 */
static bool
may_lead_to(const struct skill_dir *dir, const char *real, const char *suffix)
{
	if (tools_path_is_closed(dir->agent, real))
		return false;
	return dir->is_users ||
	    (text_ends_with(real, strrchr(suffix, '.')) &&
		(path_is_within(real, dir->path) || path_is_within(real, dir->agent->root) ||
		    path_is_within(real, dir->user_folder)));
}

static char *
find_file(const struct skill_dir *dir, const char *name, const char *suffix)
{
	char *path = xasprintf("%s/%s%s", dir->path, name, suffix), *real = NULL;
	struct stat info;

	if (stat(path, &info) == 0 && S_ISREG(info.st_mode))
		real = path_resolve(path);
	free(path);
	if (real != NULL && utf8_valid(real, strlen(real)) && may_lead_to(dir, real, suffix))
		return real;
	free(real);
	return NULL;
}

/* The policy does not see the files behind a listing, so a link must not make it quote just any. */
static bool
may_quote(const struct skill_dir *dir, const char *real)
{
	bool may = dir->is_users || path_is_within(real, dir->path) ||
	    path_is_within(real, dir->user_folder) || text_ends_with(real, "/SKILL.md");

	for (size_t i = 0; i < COUNT_OF(workspace_folders) && !may; i++) {
		char *folder = xasprintf("%s/%s", dir->agent->root, workspace_folders[i]);

		may = path_is_within(real, folder);
		free(folder);
	}
	return may;
}

static json_t *
describe(const struct skill_dir *dir, const char *name, size_t layout, const char *path)
{
	char *manual = *layouts[layout].suffix == '/' ? find_file(dir, name, "/SKILL.md") : NULL;
	bool is_markdown = manual != NULL || text_equal(layouts[layout].type, "markdown");
	struct buf start = { 0 };
	struct error err;

	if (manual != NULL)
		path = manual;
	if (may_quote(dir, path))
		nofollow_read_start(path, DESCRIPTION_SEARCH_BYTES, &start, &err);
	char *text =
	    (is_markdown ? skill_describe_markdown : skill_describe_script)(buf_text(&start));
	json_t *description = json_text(text);
	free(text);
	buf_free(&start);
	free(manual);
	return description;
}

static json_t *
find_in_dir(const struct skill_dir *dir, const char *name, bool with_description)
{
	if (*name == '.' || strchr(name, '/') != NULL || !text_is_printable(name))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(layouts); i++) {
		char *path = find_file(dir, name, layouts[i].suffix);

		if (path == NULL)
			continue;
		json_t *skill = json_build("{s:o, s:s, s:o}", "name", json_text(name), "type",
		    layouts[i].type, "path", json_text(path));
		if (with_description)
			json_object_set_new(skill, "description", describe(dir, name, i, path));
		free(path);
		return skill;
	}
	return NULL;
}

/* False after the last, and then nothing is left to free. */
static bool
next_dir(struct skill_dir *dir)
{
	bool is_first = dir->path == NULL;

	free(dir->path);
	if (is_first) {
		char *named = skill_index_user_folder(dir->agent), *real = path_resolve(named);

		dir->user_folder = real != NULL ? real : xstrdup(named);
		free(named);
		dir->path = xstrdup(dir->only != NULL ? dir->only : dir->user_folder);
	} else if (dir->only == NULL && dir->next < COUNT_OF(workspace_folders)) {
		dir->path = xasprintf("%s/%s", dir->agent->root, workspace_folders[dir->next++]);
	} else {
		free(dir->user_folder);
		return false;
	}
	dir->is_users = is_first && text_equal(dir->path, dir->user_folder);
	return true;
}

/* A name as the folder has it; `is_file` ones sort last, and have lost their extension. */
struct candidate {
	char *name;
	bool is_file;
};

static int
compare_candidates(const void *first, const void *second)
{
	const struct candidate *a = first, *b = second;

	return a->is_file != b->is_file ? a->is_file - b->is_file : strcmp(a->name, b->name);
}

static struct candidate
candidate_of(const char *entry)
{
	for (size_t i = 0; i < COUNT_OF(layouts); i++)
		if (text_ends_with(entry, layouts[i].suffix))
			return (struct candidate){
				xstrndup(entry, strlen(entry) - strlen(layouts[i].suffix)), true
			};
	return (struct candidate){ xstrdup(entry), false };
}

static void
list_dir(const struct skill_dir *dir, const char *pattern, json_t *by_name)
{
	DIR *folder = opendir(dir->path);
	size_t count = 0;

	if (folder == NULL)
		return;
	struct candidate *found = xcalloc(MAX_FOLDER_ENTRIES, sizeof(*found));
	for (struct dirent *entry; count < MAX_FOLDER_ENTRIES && (entry = readdir(folder)) != NULL;)
		found[count++] = candidate_of(entry->d_name);
	closedir(folder);
	qsort(found, count, sizeof(*found), compare_candidates);
	for (size_t i = 0; i < count; i++) {
		const char *name = found[i].name;
		bool is_wanted = *name != '\0' && *name != '_' && strcasecmp(name, "README") != 0 &&
		    json_object_get(by_name, name) == NULL &&
		    (pattern == NULL || fnmatch(pattern, name, 0) == 0);
		json_t *skill = is_wanted ? find_in_dir(dir, name, true) : NULL;

		if (skill != NULL)
			json_object_set_new(by_name, name, skill);
		free(found[i].name);
	}
	free(found);
}

json_t *
skill_index_list(const struct agent *agent, const char *folder, const char *pattern)
{
	json_t *by_name = json_object(), *skills = json_array(), *skill;
	const char *name;

	for (struct skill_dir dir = { agent, folder }; next_dir(&dir);)
		list_dir(&dir, pattern, by_name);
	json_object_foreach(by_name, name, skill)
		json_array_append(skills, skill);
	json_decref(by_name);
	return skills;
}

json_t *
skill_index_find(const struct agent *agent, const char *folder, const char *name, struct error *err)
{
	json_t *skill = NULL;

	for (struct skill_dir dir = { agent, folder }; next_dir(&dir);)
		if (skill == NULL)
			skill = find_in_dir(&dir, name, false);
	if (skill == NULL)
		error_set(err, ERR_FAILED, "there is no skill \"%s\"; agent_list_skills lists them",
		    name);
	return skill;
}
