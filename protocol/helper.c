#include "protocol/helper.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "lib/os/file.h"
#include "lib/os/path.h"
#include "lib/text.h"

#define LIST_FILE "writable-folders"
#define LIST_MAX_BYTES MIB(4)
#define SYSTEM_PATH "/usr/bin:/bin"

const char *const temporary_folders[] = { "/var/tmp", "/dev/shm", "/tmp", NULL };

const char *const helper_search_paths[] = { "PATH", "LD_LIBRARY_PATH", "LD_PRELOAD", "LD_AUDIT",
	"GCONV_PATH", "BASH_ENV", "PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "NODE_PATH",
	"PERL5LIB", "PERLLIB", "RUBYLIB", "GEM_HOME", "GEM_PATH", "CLASSPATH", "GIT_EXEC_PATH",
	"GIO_EXTRA_MODULES", "XDG_DATA_HOME", "XDG_DATA_DIRS", "XDG_CONFIG_HOME", "XDG_CONFIG_DIRS",
	NULL };

/* What commands can write. In both lists, each folder is a line. */
struct writable {
	struct buf folders, temporary;
	char *home;
	bool link_met;
	char *passed_over; /* the first program that was turned down */
};

/* A line end inside a name becomes "?", which then stands for either. */
static void
add_line(struct buf *lines, const char *folder)
{
	for (; *folder != '\0'; folder++)
		buf_append(lines, *folder == '\n' ? "?" : folder, 1);
	buf_putc(lines, '\n');
}

static bool
line_covers(const char *line, const char *path)
{
	size_t at = 0;

	while (line[at] != '\n' && line[at] == (path[at] == '\n' ? '?' : path[at]))
		at++;
	return line[at] == '\n' && at > 0 &&
	    (path[at] == '\0' || path[at] == '/' || line[at - 1] == '/');
}

/* A line that also covers `unless`, which may be NULL, does not count. */
static bool
lines_cover(const struct buf *lines, const char *path, const char *unless)
{
	for (const char *line = buf_text(lines), *end; (end = strchr(line, '\n')) != NULL;
	     line = end + 1)
		if (line_covers(line, path) && (unless == NULL || !line_covers(line, unless)))
			return true;
	return false;
}

static int
read_list(const char *state_dir, struct buf *lines, struct error *err)
{
	char *file = path_join(state_dir, LIST_FILE);
	int status = file_read(file, LIST_MAX_BYTES, lines, err);

	free(file);
	if (lines->length > 0 && lines->data[lines->length - 1] != '\n')
		buf_putc(lines, '\n');
	return status == -1 && err->code != ERR_NOT_FOUND ? -1 : 0;
}

int
helper_record_writable(const struct helper_search *search, struct error *err)
{
	struct buf listed = { 0 }, added = { 0 };
	int status = read_list(search->state_dir, &listed, err);

	/* In case the last line was left without its end. */
	buf_putc(&added, '\n');
	for (size_t i = 0; i < json_array_size(search->writable); i++) {
		const char *folder = json_string_value(json_array_get(search->writable, i));

		if (!lines_cover(&listed, folder, NULL))
			add_line(&added, folder);
	}
	if (status == 0 && added.length > 1) {
		char *file = path_join(search->state_dir, LIST_FILE);
		int fd = open(file, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);

		if (fd == -1 || file_write_all(fd, added.data, added.length) == -1)
			status = error_set(
			    err, ERR_FAILED, "%s: cannot write it: %s", file, strerror(errno));
		if (fd != -1)
			close(fd);
		free(file);
	}
	buf_free(&listed);
	buf_free(&added);
	return status;
}

static void
add_temporary(struct writable *writable, const char *folder)
{
	if (!text_starts_with(folder, "/"))
		return;
	char *real = path_follow("/", folder, NULL, NULL);
	add_line(&writable->temporary, real);
	free(real);
}

static void
writable_load(struct writable *writable, const struct helper_search *search)
{
	struct error ignored;

	*writable = (struct writable){ .home = path_follow("/", path_home(), NULL, NULL) };
	if (read_list(search->state_dir, &writable->folders, &ignored) == -1)
		add_line(&writable->folders, "/");
	for (size_t i = 0; i < json_array_size(search->writable); i++)
		add_line(
		    &writable->folders, json_string_value(json_array_get(search->writable, i)));
	for (const char *const *folder = temporary_folders; *folder != NULL; folder++)
		add_temporary(writable, *folder);
	add_temporary(writable, getenv("TMPDIR"));
}

static void
writable_clear(struct writable *writable)
{
	buf_free(&writable->folders);
	buf_free(&writable->temporary);
	free(writable->home);
	free(writable->passed_over);
}

void
helper_each_writable(
    const struct helper_search *search, void (*visit)(void *arg, const char *folder), void *arg)
{
	struct writable writable;

	writable_load(&writable, search);
	buf_puts(&writable.folders, buf_text(&writable.temporary));
	for (char *rest = writable.folders.data, *line; (line = strsep(&rest, "\n")) != NULL;)
		if (*line == '/')
			visit(arg, line);
	writable_clear(&writable);
}

static bool
is_system(const char *path)
{
	static const char *const folders[] = { "/usr/bin", "/usr/sbin", "/bin", "/sbin" };

	for (size_t i = 0; i < COUNT_OF(folders); i++)
		if (path_is_within(path, folders[i]))
			return true;
	return false;
}

/* Whoever serves all of / still needs a bash, and has none that is safer than the system's. */
static bool
is_writable(const struct writable *writable, const char *real)
{
	const char *home = writable->home;

	return !is_system(real) &&
	    (lines_cover(&writable->folders, real, NULL) ||
		lines_cover(&writable->temporary, real, path_is_within(real, home) ? home : NULL));
}

static void
on_link(const char *link, void *arg)
{
	struct writable *writable = arg;

	writable->link_met |= is_writable(writable, link);
}

/* Where a path leads from the resolved folder `base`, or NULL if a command has a say in that. */
static char *
follow_trusted(struct writable *writable, const char *base, const char *path)
{
	writable->link_met = false;
	char *real = path_follow(base, path, on_link, writable);
	if (!writable->link_met && !is_writable(writable, real))
		return real;
	free(real);
	return NULL;
}

static bool
is_trusted(struct writable *writable, const char *base, const char *path)
{
	char *real = follow_trusted(writable, base, path);
	bool trusted = real != NULL;

	free(real);
	return trusted;
}

/* pip writes the path of a project's own Python into the scripts that it installs. */
static bool
has_trusted_interpreter(struct writable *writable, const char *file)
{
	char head[256] = "";
	int fd = open(file, O_RDONLY | O_CLOEXEC);

	if (fd == -1)
		return true;
	ssize_t got = read(fd, head, sizeof(head) - 1);
	close(fd);
	if (got <= 0 || !text_starts_with(head, "#!"))
		return true;
	char *interpreter = head + 2 + strspn(head + 2, " \t");
	interpreter[strcspn(interpreter, " \t\n")] = '\0';
	return *interpreter == '/' && is_trusted(writable, "/", interpreter);
}

static bool
accept_program(const char *folder, const char *file, void *arg)
{
	struct writable *writable = arg;

	if (is_trusted(writable, "/", folder) && is_trusted(writable, "/", file) &&
	    has_trusted_interpreter(writable, file))
		return true;
	if (writable->passed_over == NULL)
		writable->passed_over = xstrdup(file);
	return false;
}

/* The folder is resolved, so that no ".." leads through a name that may yet become a link. */
static char *
search_folders(struct writable *writable, const char *folders, const char *name)
{
	char *file = path_search(folders, name, accept_program, writable);

	if (file == NULL)
		return NULL;
	char *folder = path_parent(file), *real = follow_trusted(writable, "/", folder);
	char *program = real != NULL ? path_join(real, name) : NULL;

	free(real);
	free(folder);
	free(file);
	return program;
}

bool
helper_trusts(const struct helper_search *search, const char *path)
{
	struct writable writable;

	writable_load(&writable, search);
	bool trusted = *path == '/' && is_trusted(&writable, "/", path);
	writable_clear(&writable);
	return trusted;
}

static const char *
variable(const struct helper_search *search, const char *name)
{
	const json_t *given = json_object_get(search->variables, name);

	return given != NULL ? json_string_value(given) : getenv(name);
}

char *
helper_find(const struct helper_search *search, const char *name, struct error *err)
{
	const char *slash = strrchr(name, '/'), *path = variable(search, "PATH");
	char *folders = slash != NULL ? path_parent(name)
				      : xasprintf("%s:%s", path != NULL ? path : path_search_list(),
					    search->last_resort != NULL ? search->last_resort : "");
	struct writable writable;

	writable_load(&writable, search);
	char *program = search_folders(&writable, folders, slash != NULL ? slash + 1 : name);
	if (program == NULL && slash == NULL && writable.passed_over != NULL)
		program = search_folders(&writable, SYSTEM_PATH, name);
	if (program == NULL && writable.passed_over != NULL)
		error_set(err, ERR_NOT_FOUND,
		    "%s is not used, as commands can write it or a folder on the way to it (see %s/" LIST_FILE
		    ")",
		    writable.passed_over, search->state_dir);
	else if (program == NULL)
		error_set(err, ERR_NOT_FOUND, "%s is not %s", name,
		    slash != NULL ? "the absolute path of a program" : "on the PATH");
	writable_clear(&writable);
	free(folders);
	return program;
}

/* A helper's own search for a program would follow such a link, as `npm link` makes one. */
static bool
holds_untrusted_link(struct writable *writable, const char *folder)
{
	DIR *listing = is_system(folder) ? NULL : opendir(folder);
	bool found = false;

	if (listing == NULL)
		return false;
	for (const struct dirent *entry; !found && (entry = readdir(listing)) != NULL;)
		found = (entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN) &&
		    !is_trusted(writable, folder, entry->d_name);
	closedir(listing);
	return found;
}

/* The entries that can be trusted, as a new string; or NULL if there is none. */
static char *
filter_variable(struct writable *writable, const struct helper_search *search, const char *name)
{
	bool is_path = text_equal(name, "PATH");
	char *entries = xstrdup_or_null(variable(search, name)), *rest = entries;
	struct buf kept = { 0 };

	for (char *entry; (entry = strsep(&rest, ":")) != NULL;) {
		char *real = *entry == '/' ? follow_trusted(writable, "/", entry) : NULL;

		if (real != NULL && strchr(real, ':') == NULL &&
		    !(is_path && holds_untrusted_link(writable, real)))
			buf_printf(&kept, "%s%s", kept.length > 0 ? ":" : "", real);
		free(real);
	}
	free(entries);
	/* Without a PATH, bash also looks in the working directory. */
	if (is_path && kept.length == 0)
		buf_puts(&kept, SYSTEM_PATH);
	return kept.length > 0 ? buf_take(&kept) : NULL;
}

json_t *
helper_narrow(const struct helper_search *search)
{
	json_t *narrowed = json_build("{}");
	struct writable writable;

	writable_load(&writable, search);
	for (const char *const *name = helper_search_paths; *name != NULL; name++) {
		char *value = filter_variable(&writable, search, *name);

		json_object_set_new(
		    narrowed, *name, value != NULL ? json_string_nocheck(value) : json_null());
		free(value);
	}
	writable_clear(&writable);
	return narrowed;
}

char **
helper_environment(const struct helper_search *search, const char *extra)
{
	json_t *narrowed = helper_narrow(search), *value;
	char **changes = xcalloc(json_object_size(narrowed) + 2, sizeof(*changes)),
	     **next = changes;
	const char *name;

	json_object_foreach(narrowed, name, value)
		*next++ = json_is_string(value) ? xasprintf("%s=%s", name, json_string_value(value))
						: xstrdup(name);
	*next = xstrdup_or_null(extra);
	json_decref(narrowed);
	return changes;
}
