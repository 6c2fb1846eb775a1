#include "agent/servers/own_code.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "agent/spawn/spawn.h"
#include "lib/base64.h"
#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/secret.h"
#include "lib/text.h"

/* This runs on the loop. A larger file is known by its inode and the time of its last change. */
#define HASHED_MAX_BYTES KIB(256)
#define SCRIPT_MAX_BYTES KIB(16)
#define MAX_WORDS 256
#define MAX_OPERANDS 4
#define SEPARATORS " \t\r\n;&|()`'\"="

/* Each list holds patterns with blanks between them. */
#define PYTHONS "python python[23] python3.[0-9] python3.[0-9][0-9] pypy pypy3"
#define SHELLS "sh bash dash zsh ksh"

static const char wrappers[] = SHELLS " env exec nice nohup setsid stdbuf timeout";
static const char interpreters[] =
    SHELLS " " PYTHONS " node tsx ts-node ruby perl php source -jar -r --require --import";
static const char scripts[] =
    "*.js *.[cm]js *.ts *.[cm]ts *.[jt]sx *.py *.pyz *.sh *.bash *.rb *.pl "
    "*.php *.lua *.go *.exs *.java *.jar *.dll *.whl *.tgz";
static const char settings_flags[] = "--*config* --env-file --with-requirements --manifest-path";
/* A folder after one of these is a package, which is built and run. */
static const char installers[] = "npx pnpx bunx uvx --from --with --with-editable --spec --package";
static const char folder_flags[] =
    "cd -C --directory --project --prefix --cwd --dir --from --with --with-editable";

#define NODE_PACKAGE "node_modules/.bin/% node_modules/%/package.json node_modules/.bin/node"

/* What each takes from its folder, or one above. "%" stands for one of its operands. */
static const struct launcher {
	const char *names, *files;
} launchers[] = {
	{ "npx", NODE_PACKAGE " .npmrc" },
	{ "npm pnpm pnpx yarn",
	    NODE_PACKAGE " package.json .npmrc .pnpmfile.cjs .yarnrc .yarnrc.yml" },
	{ "bun bunx", NODE_PACKAGE " package.json .npmrc bunfig.toml" },
	{ "deno", "deno.json deno.jsonc package.json" },
	{ "node", "node_modules/%/package.json" },
	{ PYTHONS, "%.py %/__main__.py %/__init__.py .python-version" },
	{ "uv poetry pdm pipenv", "pyproject.toml uv.toml Pipfile .venv/pyvenv.cfg .venv/bin/%" },
	{ "uvx pipx", "" },
	{ "go", "go.mod go.work" },
	{ "cargo", "Cargo.toml .cargo/config.toml rust-toolchain.toml" },
	{ "bundle", "Gemfile" },
	{ "make", "GNUmakefile makefile Makefile" },
};

struct search {
	const struct agent *agent;
	const struct server_line *line;
	struct helper_search helpers;
	struct own_code found;
	json_t *words, *script_words;
	bool is_wrapped; /* any of the words may be a program */
};

static bool
is_among(const char *word, const char *list)
{
	for (; *list != '\0'; list += strspn(list, " ")) {
		char *pattern = xstrndup(list, strcspn(list, " "));
		bool matches = fnmatch(pattern, word, 0) == 0;

		list += strlen(pattern);
		free(pattern);
		if (matches)
			return true;
	}
	return false;
}

static const char *
base_name(const char *word)
{
	const char *slash = strrchr(word, '/');

	return slash != NULL ? slash + 1 : word;
}

static const char *
word_at(const json_t *words, size_t index)
{
	const char *word = json_string_value(json_array_get(words, index));

	return word != NULL ? word : "";
}

/* A word may be a shell's line, or a flag with its value. */
static void
add_pieces(json_t *words, const char *text)
{
	while (*(text += strspn(text, SEPARATORS)) != '\0' && json_array_size(words) < MAX_WORDS) {
		size_t length = strcspn(text, SEPARATORS),
		       skipped = text_starts_with(text, "$PWD/") ? 5 : 0;

		if (text[skipped] != '$')
			json_array_append_new(
			    words, json_stringn_nocheck(text + skipped, length - skipped));
		text += length;
	}
}

static bool
read_plain(const char *path, size_t max, struct buf *contents)
{
	struct stat file;

	if (stat(path, &file) == -1 || !S_ISREG(file.st_mode) || (size_t)file.st_size > max)
		return false;
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	bool is_read = fd != -1 && file_read_open(fd, max, contents) == 0;

	if (fd != -1)
		close(fd);
	return is_read;
}

static json_t *
version_of(const struct search *search, const char *path)
{
	char *real = path_follow("/", path, NULL, NULL), *text;
	struct buf contents = { 0 };
	struct stat file = { 0 };

	if (stat(real, &file) == 0 && S_ISDIR(file.st_mode))
		text = xstrdup("folder");
	else if (!sandbox_guards(search->agent->sandbox, real) &&
	    read_plain(real, HASHED_MAX_BYTES, &contents))
		text = base64_encode(buf_text(&contents), contents.length);
	else
		text = xasprintf("%ju %jd.%ld", (uintmax_t)file.st_ino,
		    (intmax_t)file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
	char *whole = xasprintf("%s %s", text, real);
	json_t *version = json_stringn(secret_digest(whole).text, 32);

	free(whole);
	free(text);
	buf_free(&contents);
	free(real);
	return version;
}

static void
add_file(struct search *search, const char *path)
{
	if (json_object_size(search->found.files) < OWN_CODE_MAX_FILES &&
	    json_object_get(search->found.files, path) == NULL)
		json_object_set_new_nocheck(search->found.files, path, version_of(search, path));
}

/* Links and ".." are left for the system to follow. */
static char *
locate(const struct search *search, const char *folder, const char *word)
{
	if (text_starts_with(word, "~/"))
		return path_join(search->agent->home, word + 2);
	if (text_equal(word, "."))
		return xstrdup(folder);
	return *word == '/' ? xstrdup(word)
			    : path_join(folder, word + (text_starts_with(word, "./") ? 2 : 0));
}

/* The user's server is never started through a writable folder of its PATH. */
static char *
locate_program(const struct search *search, const char *folder, const char *word)
{
	struct error ignored;

	if (strchr(word, '/') != NULL)
		return locate(search, folder, word);
	if (search->line->of_user)
		return helper_find(&search->helpers, word, &ignored);
	return path_search(search->line->path, word, NULL, NULL);
}

static void
check_program(struct search *search, const char *path)
{
	struct error ignored;
	char *trusted = helper_find(&search->helpers, path, &ignored);

	if (trusted == NULL && (access(path, X_OK) == 0 || !helper_trusts(&search->helpers, path)))
		add_file(search, path);
	free(trusted);
}

/* A script counts before it exists, as a command may write it at any moment. Data does not. */
static void
check_operand(struct search *search, const char *folder, const char *word, const char *runner,
    const char *previous)
{
	static const char *const endings[] = { ".js", "/package.json", "/index.js",
		"/__main__.py" };
	char *path = locate(search, folder, word);
	bool is_run = is_among(runner, interpreters), is_script = is_among(word, scripts);
	struct stat file;
	bool exists = stat(path, &file) == 0 && S_ISREG(file.st_mode);

	if (exists ? is_run || is_script || (file.st_mode & S_IXUSR) ||
		    is_among(previous, settings_flags)
		   : is_script && (is_run || *word == '/' || text_starts_with(word, "./"))) {
		if (!helper_trusts(&search->helpers, path))
			add_file(search, path);
	} else if (is_run && !text_equal(previous, "-m") && !text_equal(previous, "-c")) {
		for (size_t i = 0; i < COUNT_OF(endings); i++) {
			char *meant = xasprintf("%s%s", path, endings[i]);

			if (access(meant, F_OK) == 0 && !helper_trusts(&search->helpers, meant))
				add_file(search, meant);
			free(meant);
		}
	}
	free(path);
}

static bool
names_package(const char *word, const char *runner, const char *previous)
{
	const char *before =
	    is_among(previous, "-y --yes -q --quiet") ? runner : base_name(previous);

	return (*word == '.' || strchr(word, '/') != NULL) && is_among(before, installers);
}

static void
check_package(struct search *search, const char *folder)
{
	static const char *const manifests[] = { "package.json", "pyproject.toml", "setup.py" };

	for (size_t i = 0; i < COUNT_OF(manifests); i++) {
		char *path = path_join(folder, manifests[i]);

		if (access(path, F_OK) == 0 && !helper_trusts(&search->helpers, path))
			add_file(search, path);
		free(path);
	}
}

static void
check_upwards(struct search *search, const char *start, const char *name)
{
	char *folder = xstrdup(start);

	for (char *slash;
	     !path_is_within(search->agent->home, folder) && (slash = strrchr(folder, '/')) != NULL;
	     *slash = '\0') {
		char *path = path_join(folder, name);
		bool exists = access(path, F_OK) == 0;

		if (exists)
			add_file(search, path);
		free(path);
		if (exists || slash == folder)
			break;
	}
	free(folder);
}

/* "@scope/name@1" is a package's folder without its version, and "a.b" a module's a/b. */
static char *
fill_in(const char *pattern, const char *operand)
{
	size_t scope = *operand == '@';
	char *name = xstrndup(operand, scope + strcspn(operand + scope, "@"));
	const char *mark = strchr(pattern, '%');

	for (char *dot = name; mark == pattern && (dot = strchr(dot, '.')) != NULL;)
		*dot = '/';
	char *filled = xasprintf("%.*s%s%s", (int)(mark - pattern), pattern, name, mark + 1);

	free(name);
	return filled;
}

static const struct launcher *
find_launcher(const char *word)
{
	for (size_t i = 0; i < COUNT_OF(launchers); i++)
		if (is_among(base_name(word), launchers[i].names))
			return &launchers[i];
	return NULL;
}

/* npx also runs the project's own package, by its name or that of one of its programs. */
static void
check_own_package(struct search *search, const char *folder, const char *operand)
{
	char *path = path_join(folder, "package.json");
	struct buf text = { 0 };
	json_t *package =
	    read_plain(path, HASHED_MAX_BYTES, &text) ? json_loads(buf_text(&text), 0, NULL) : NULL;
	const json_t *programs = json_object_get(package, "bin");

	if (json_object_get(programs, operand) != NULL || text_equal(operand, ".") ||
	    (programs != NULL && text_equal(json_get_text(package, "name"), operand)))
		add_file(search, path);
	json_decref(package);
	buf_free(&text);
	free(path);
}

/* `words[at]` is the launcher, and its first few operands follow. */
static void
check_project(struct search *search, const char *folder, const json_t *words, size_t at)
{
	for (const char *list = find_launcher(word_at(words, at))->files; *list != '\0';
	     list += strspn(list, " ")) {
		char *pattern = xstrndup(list, strcspn(list, " "));
		size_t left = strchr(pattern, '%') != NULL ? MAX_OPERANDS : 0;

		if (left == 0)
			check_upwards(search, folder, pattern);
		for (size_t i = at + 1; left > 0 && i < json_array_size(words); i++) {
			if (strchr("-./", *word_at(words, i)) != NULL)
				continue;
			char *name = fill_in(pattern, word_at(words, i));

			check_upwards(search, folder, name);
			free(name);
			left--;
		}
		list += strlen(pattern);
		free(pattern);
	}
	if (!text_equal(base_name(word_at(words, at)), "npx"))
		return;
	while (*word_at(words, ++at) == '-')
		continue;
	check_own_package(search, folder, word_at(words, at));
}

/* Whether a launcher that a script calls by its path would obey the folder. */
static bool
evades(const char *path, const char *next)
{
	if (is_among(base_name(path), PYTHONS " node uvx pipx"))
		return is_among(next, "-[mcer] --require --import");
	return *path == '/' && access(path, X_OK) == 0 && !path_is_folder(path);
}

/* Among the first `count` words. With a `project`, what they would take from there counts. */
static void
check_launchers(struct search *search, const json_t *words, size_t count, const char *project)
{
	bool is_checked[COUNT_OF(launchers)] = { 0 };

	for (size_t i = 0; i < count; i++) {
		const char *word = word_at(words, i);
		const struct launcher *launcher = find_launcher(word);

		if (launcher == NULL)
			continue;
		if (strchr(word, '/') == NULL || (i == 0 && words == search->words))
			json_object_set_new(search->found.launchers, base_name(word), json_true());
		else
			search->found.evades |= evades(word, word_at(words, i + 1));
		if (project != NULL && !is_checked[launcher - launchers])
			check_project(search, project, words, i);
		is_checked[launcher - launchers] = true;
	}
}

/* People start a server through a short shell script of their own. */
static void
read_script(struct search *search, const char *path)
{
	bool is_shells = text_ends_with(path, ".sh");
	struct buf text = { 0 };
	char *rest = read_plain(path, SCRIPT_MAX_BYTES, &text) ? text.data : NULL;

	if (rest != NULL && text_starts_with(rest, "#!")) {
		json_t *words = json_array();

		add_pieces(words, strsep(&rest, "\n"));
		for (size_t i = 0; i < json_array_size(words); i++)
			is_shells |= is_among(base_name(word_at(words, i)), SHELLS);
		json_decref(words);
	}
	for (const char *line; is_shells && (line = strsep(&rest, "\n")) != NULL;)
		if (*text_skip_blanks(line) != '#')
			add_pieces(search->script_words, line);
	buf_free(&text);
}

/* Returns the folder in which the line ends up, as a new string. */
static char *
check_words(struct search *search, bool *names_folder)
{
	char *folder = xstrdup(search->line->cwd);
	const char *runner = "";

	for (size_t i = 0; i < json_array_size(search->words); i++) {
		const char *word = word_at(search->words, i),
			   *previous = i > 0 ? word_at(search->words, i - 1) : "";
		char *path = locate(search, folder, word);
		char *program = i == 0 || (search->is_wrapped && strchr(word, '/') == NULL)
		    ? locate_program(search, folder, word)
		    : NULL;

		if (program != NULL)
			check_program(search, program);
		if (program != NULL || (search->is_wrapped && *word == '/'))
			read_script(search, program != NULL ? program : path);
		if (names_package(word, runner, previous))
			check_package(search, path);
		if (is_among(previous, folder_flags) && path_is_folder(path)) {
			free(folder);
			folder = xstrdup(path);
			*names_folder = true;
		} else if (i > 0 && *word != '-' && *word != '\0') {
			check_operand(search, folder, word, runner, previous);
		}
		if (*word != '-' || is_among(word, interpreters))
			runner = base_name(word);
		free(program);
		free(path);
	}
	return folder;
}

static void
check_search_paths(struct search *search)
{
	for (const char *const *name = helper_search_paths; *name != NULL; name++) {
		if (text_equal(*name, "PATH"))
			continue;
		char *entries = xstrdup_or_null(json_get_text(search->line->env, *name)),
		     *rest = entries;

		for (const char *entry; (entry = strsep(&rest, ":")) != NULL;) {
			char *path = locate(search, search->line->cwd, entry);

			if (*entries != '\0' && !helper_trusts(&search->helpers, path))
				add_file(search, path);
			free(path);
		}
		free(entries);
	}
}

static void
split_line(struct search *search)
{
	char *const *words = search->line->words;

	search->is_wrapped = is_among(base_name(words[0]), wrappers);
	for (size_t i = 0; words[i] != NULL && i < MAX_WORDS; i++) {
		char *path = locate(search, search->line->cwd, words[i]);

		if (i == 0 || access(path, F_OK) == 0)
			json_array_append_new(search->words, json_string_nocheck(words[i]));
		else
			add_pieces(search->words, words[i]);
		free(path);
	}
	add_pieces(search->words, json_get_or_empty(search->line->env, "NODE_OPTIONS"));
}

struct own_code
own_code_find(const struct agent *agent, const struct server_line *line)
{
	json_t *variables = json_build("{s:o}", "PATH", json_string_nocheck(line->path));
	struct search search = { agent, line, spawn_helper_search(agent),
		.found = { json_object(), json_object() }, .words = json_array(),
		.script_words = json_array() };
	bool names_folder = line->names_cwd;

	search.helpers.variables = variables;
	split_line(&search);
	check_search_paths(&search);
	char *folder = check_words(&search, &names_folder);
	bool is_projects =
	    !line->of_user || names_folder || json_object_size(search.found.files) > 0;
	const char *project =
	    is_projects && !helper_trusts(&search.helpers, folder) ? folder : NULL;

	check_launchers(
	    &search, search.words, search.is_wrapped ? json_array_size(search.words) : 1, project);
	check_launchers(
	    &search, search.script_words, json_array_size(search.script_words), project);
	json_decref(search.script_words);
	free(folder);
	json_decref(search.words);
	json_decref(variables);
	return search.found;
}

void
own_code_clear(struct own_code *code)
{
	json_decref(code->files);
	json_decref(code->launchers);
}
