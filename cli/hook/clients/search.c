/* Tools that search files or list them. A search is judged on no fewer files than it reads. */
#include <string.h>
#include <sys/stat.h>

#include "cli/hook/clients/map.h"
#include "lib/os/path.h"
#include "lib/text.h"

/* Within the limits of agent_search. */
#define PATTERN_MAX_BYTES KIB(3)
#define GLOB_MAX_BYTES KIB(1)

#define WILDCARDS "*?[{(\\"

/* ripgrep's commonest types. With any other, every file counts. */
static const struct {
	const char *name, *glob;
} file_types[] = {
	{ "c", "*.{c,h,H,c.in,h.in,H.in,cats}" },
	{ "go", "*.go" },
	{ "java", "*.{java,jsp,jspx,properties}" },
	{ "js", "*.{js,jsx,cjs,mjs,vue}" },
	{ "py", "*.{py,pyi}" },
	{ "rust", "*.rs" },
	{ "ts", "*.{ts,tsx,cts,mts}" },
};

struct search {
	struct tool_use *use;
	const char *pattern;
	unsigned traits;
};

static json_t *
one_line(const char *pattern)
{
	size_t length = utf8_cut(pattern, strlen(pattern), PATTERN_MAX_BYTES);
	struct buf out = { 0 };

	for (size_t i = 0; i < length; i++)
		buf_append(&out, pattern[i] == '\n' ? " " : pattern + i, 1);
	buf_puts(&out, pattern[length] != '\0' ? "…" : "");
	return json_take_buf(&out);
}

/* NULL where ours might match less: we have no (a|b), {1..9} or [[:alpha:]]. */
static json_t *
our_glob(const char *glob)
{
	bool is_known = strpbrk(glob, "(\\") == NULL && strstr(glob, "..") == NULL &&
	    strstr(glob, "[:") == NULL && strstr(glob, "/./") == NULL && strstr(glob, "//") == NULL;

	return is_known && *glob != '\0' && strlen(glob) <= GLOB_MAX_BYTES ? json_text(glob) : NULL;
}

static void
add_search(const struct search *search, const char *path, const char *glob)
{
	json_t *paths = use_paths(search->use, path), *each;
	size_t i;

	json_array_foreach(paths, i, each) {
		if (use_is_own_file(search->use, json_string_value(each), false))
			continue;

		json_t *call = use_add_call(search->use, "agent_search",
		    json_build("{s:O, s:o*, s:o*}", "path", each, "pattern",
			*search->pattern != '\0' ? one_line(search->pattern) : NULL, "glob",
			our_glob(glob)));
		if (search->traits & NAMES_ONLY)
			json_object_set_new(call, "names_only", json_true());
		if (search->traits & READS_IGNORED)
			json_object_set_new(call, "reads_ignored", json_true());
	}
	json_decref(paths);
}

/* Whether a name in it is "..", or an alternative in its braces starts at the root. */
static bool
may_leave(const char *glob)
{
	for (const char *at = glob; (at = strstr(at, "..")) != NULL; at++)
		if ((at == glob || strchr("/{,", at[-1]) != NULL) && strchr("/},", at[2]) != NULL)
			return true;
	return glob[0] == '/' ||
	    (glob[0] == '{' && (strstr(glob, "{/") != NULL || strstr(glob, ",/") != NULL));
}

static int
add_glob(const struct search *search, const char *folder, const char *glob)
{
	if (!may_leave(glob) && !text_starts_with(glob, "~/")) {
		add_search(search, folder, glob);
		return 0;
	}

	/* Its plain names lead to another folder. */
	size_t plain = strcspn(glob, WILDCARDS);
	while (glob[plain] != '\0' && plain > 0 && glob[plain - 1] != '/')
		plain--;
	if (may_leave(glob + plain))
		return error_set(search->use->err, ERR_BAD_REQUEST,
		    "cannot tell where the glob \"%.200s\" leads; name the folder apart from it",
		    glob);

	char *start = xstrndup(glob, plain);
	char *path = strchr("/~", glob[0]) != NULL ? xstrdup(start) : path_join(folder, start);
	add_search(search, path, glob + plain);
	/* To ripgrep, a first slash is the folder that it searches. */
	if (search->traits & RIPGREP)
		add_search(search, folder, glob);
	free(path);
	free(start);
	return 0;
}

static const char *
type_glob(const struct tool_use *use)
{
	const char *type = json_string_value(use_get(use, use->tool->type));

	for (size_t i = 0; i < COUNT_OF(file_types); i++)
		if (text_equal(file_types[i].name, type))
			return file_types[i].glob;
	return NULL;
}

int
map_search(struct tool_use *use)
{
	const struct client_tool *tool = use->tool;
	struct search search = { use, use_optional_text(use, tool->text), tool->traits };
	json_t *folders = use_texts(use, tool->path), *globs = use_texts(use, tool->glob);
	const char *required = tool->text != NULL ? tool->text : tool->glob;
	int status = search.pattern != NULL && folders != NULL && globs != NULL ? 0 : -1;

	if (status == 0 && required != NULL && use_get(use, required) == NULL)
		status = use_refuse(use, required, "a string");
	if (use_flag(use, tool->ignored))
		search.traits |= READS_IGNORED;
	for (size_t i = 0; status == 0 && (i == 0 || i < json_array_size(folders)); i++) {
		const char *folder = json_string_value(json_array_get(folders, i));

		if (folder == NULL || *folder == '\0')
			folder = use->cwd;
		if (json_array_size(globs) == 0)
			add_search(&search, folder, type_glob(use) != NULL ? type_glob(use) : "");
		for (size_t j = 0; status == 0 && j < json_array_size(globs); j++)
			status = use_is_full(use)
			    ? 0
			    : add_glob(
				  &search, folder, json_string_value(json_array_get(globs, j)));
	}
	json_decref(folders);
	json_decref(globs);
	return status;
}

int
use_read_matching(struct tool_use *use, const char *glob, unsigned traits)
{
	struct search search = { use, "", traits };
	char *path = glob[0] == '/' ? xstrdup(glob) : path_join(use->cwd, glob);
	struct stat info;
	int status = 0;

	if (stat(path, &info) == 0 && !S_ISDIR(info.st_mode))
		use_read(use, path);
	else if (path_is_folder(path))
		add_search(&search, path, "");
	else
		status = add_glob(&search, use->cwd, glob);
	free(path);
	return status;
}
