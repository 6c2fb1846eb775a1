#include "agent/sandbox/diagnose.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/text.h"

#define MAX_SCANNED_BYTES KIB(64) /* at each end of the output */
#define MAX_LINE_BYTES KIB(2)
#define MAX_EXAMINED_LINES 32
#define MAX_NAMES_PER_LINE 8
#define MAX_SHOWN_BYTES 300
#define TERMINALS "/dev/pts"
/* A terminal's line has no such argument, and it ran with all that `contained: false` gives. */
#define WAY_OUT \
	"run it with sandbox: false on agent_execute_command or terminal_create, which asks the user (contained: false is not enough)"

struct scan {
	const struct plan *plan;
	const struct sandbox_backend *backend;
	const char *cwd;
	int lines_left;
	bool writes_are_watched;
};

/* The path, or the nearest folder above it, that exists. */
static char *
nearest_existing(const char *path)
{
	char *here = xstrdup(path);

	while (strcmp(here, "/") != 0 && access(here, F_OK) == -1) {
		char *parent = path_parent(here);

		free(here);
		here = parent;
	}
	return here;
}

static bool
is_guarded(const struct plan *plan, const char *path)
{
	return path_set_covers(&plan->guarded, path) ||
	    path_set_first_within(&plan->links, path) != NULL;
}

/* `existing` is the file or folder that a write to `path` changes. */
static char *
explain_path(const struct plan *plan, const char *path, const char *existing,
    enum sandbox_backend_limit limit)
{
	char *shown = text_escaped(path, MAX_SHOWN_BYTES), *note = NULL;
	bool writable = access(existing, W_OK) == 0;

	if (is_guarded(plan, path)) {
		if (writable || path_set_covers(&plan->hidden, path))
			note = xasprintf("The sandbox keeps commands away from %s, which is "
					 "signalbox's own. Leave it to the user, or " WAY_OUT ".",
			    shown);
	} else if (path_is_within(path, TERMINALS) && !sandbox_backend_allows_device(path)) {
		note = xasprintf("The sandbox lets a command open no terminal by name but its own, "
				 "so not %s. If that is needed, " WAY_OUT ".",
		    shown);
	} else if (!writable || sandbox_backend_allows_device(path) ||
	    path_is_within(path, "/proc")) {
		/* It fails without the sandbox too. In /proc, the mode says little about that. */
	} else if (!(plan_access(plan, path) & ACCESS_WRITE)) {
		note = xasprintf("The sandbox stopped a write to %s, which is outside the "
				 "workspace. Write inside it or in $TMPDIR, or " WAY_OUT
				 ". To allow a folder for good, the user lists it under "
				 "sandbox_writable in signalbox.yaml.",
		    shown);
	} else if (limit == LIMIT_FIXED_FOLDER) {
		note = xasprintf("The sandbox stopped a change to %s: that folder leads to files "
				 "that it guards, so entries cannot be added to it or removed. Use "
				 "an existing subfolder or $TMPDIR, or " WAY_OUT ".",
		    shown);
	} else if (limit == LIMIT_NEW_FOLDER) {
		note = xasprintf("The sandbox stopped a write to %s, whose folder is newer than "
				 "this shell. Use a new terminal or $TMPDIR, or " WAY_OUT ".",
		    shown);
	}
	free(shown);
	return note;
}

char *
diagnose_write(const struct plan *plan, const struct sandbox_backend *backend, const char *path,
    bool changes_folder, const struct timespec *started)
{
	char *parent = changes_folder ? path_parent(path) : NULL, *note = NULL;
	const char *changed = changes_folder ? parent : path;
	enum sandbox_backend_limit limit =
	    sandbox_backend_write_limit(backend, path, changed, started);
	bool is_allowed = limit == LIMIT_NONE && (plan_access(plan, path) & ACCESS_WRITE) &&
	    !is_guarded(plan, path);

	/* A terminal may be the program's own. */
	if (!is_allowed && !path_is_within(path, TERMINALS))
		note = explain_path(plan, path, changed, limit);
	free(parent);
	return note;
}

/* For a path that an error message names. */
static char *
explain_named_path(const struct scan *scan, const char *path)
{
	/* A watch sees no reads, and does not judge terminals. */
	if (scan->writes_are_watched && !path_set_covers(&scan->plan->hidden, path) &&
	    !path_is_within(path, TERMINALS))
		return NULL;
	char *existing = nearest_existing(path);
	char *note = explain_path(scan->plan, path, existing,
	    sandbox_backend_write_limit(scan->backend, path, existing, NULL));

	free(existing);
	return note;
}

static void
add_name(struct path_set *names, const char *start, size_t length)
{
	if (length == 0 || names->count == MAX_NAMES_PER_LINE)
		return;
	char *name = xstrndup(start, length);
	path_set_add(names, name);
	free(name);
}

static void
add_quoted_names(struct path_set *names, const char *line)
{
	static const char *const quotes[][2] = { { "'", "'" }, { "\"", "\"" }, { "‘", "’" },
		{ "`", "`" } };

	for (size_t i = 0; i < COUNT_OF(quotes); i++) {
		for (const char *at = line; (at = strstr(at, quotes[i][0])) != NULL;) {
			bool is_apostrophe = at > line && isalpha((unsigned char)at[-1]);
			const char *start = at + strlen(quotes[i][0]);
			const char *end = strstr(start, quotes[i][1]);

			if (end == NULL)
				break;
			if (!is_apostrophe)
				add_name(names, start, (size_t)(end - start));
			at = is_apostrophe ? start : end + strlen(quotes[i][1]);
		}
	}
}

/*
 * Unquoted, the name stands last before the cause: "sh: 1: cannot create NAME: Permission denied".
 * What opens the line is the program that complains, or a file that grep found these words in.
 */
static void
add_bare_name(struct path_set *names, const char *line, const char *cause)
{
	if (cause - line < 3 || cause[-1] != ' ' || strchr(":(", cause[-2]) == NULL)
		return;
	const char *end = cause - 2, *field = end;
	while (field > line && !(field[-1] == ' ' && field - line > 1 && field[-2] == ':'))
		field--;
	const char *word = memrchr(field, ' ', (size_t)(end - field));
	const char *absolute = memmem(field, (size_t)(end - field), " /", 2);
	const char *start = field[0] == '/' ? field
	    : absolute != NULL              ? absolute + 1
	    : word != NULL                  ? word + 1
					    : field;

	if (start > line)
		add_name(names, start, (size_t)(end - start));
}

/* Bash has the same words for a refused `> FILE` as for running one that lacks the x bit. */
static bool
is_unrunnable_program(const char *path)
{
	struct stat file;
	char start[5] = { 0 };

	if (stat(path, &file) == -1 || !S_ISREG(file.st_mode) || access(path, X_OK) == 0)
		return false;
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd == -1)
		return false;
	ssize_t got = read(fd, start, sizeof(start) - 1);
	close(fd);
	return got > 0 && (text_starts_with(start, "#!") || text_equal(start, "\177ELF"));
}

/* If it could have been created where the command began, the command had gone somewhere else. */
static char *
explain_after_cd(const char *line, const char *name, const char *path)
{
	static const char *const verbs[] = { "cannot touch ", "cannot create ", "cannot mkdir " };
	char *parent = path_parent(path), *note = NULL;
	bool creatable = name[0] != '/' && access(path, F_OK) == -1 && access(parent, W_OK) == 0;

	for (size_t i = 0; i < COUNT_OF(verbs) && creatable && note == NULL; i++)
		if (strstr(line, verbs[i]) != NULL)
			note = xstrdup(
			    "If the command had left the workspace, the sandbox stopped this "
			    "write. Write inside it or in $TMPDIR, or " WAY_OUT ".");
	free(parent);
	return note;
}

static char *
explain_file_error(const struct scan *scan, const char *line, const char *cause)
{
	struct path_set names = { 0 };
	char *note = NULL;

	add_quoted_names(&names, line);
	bool quoted = names.count > 0;
	if (!quoted)
		add_bare_name(&names, line, cause);
	/* From the last: that is the destination of a copy or a move. */
	for (size_t i = names.count; i > 0 && note == NULL; i--) {
		char *path = path_follow(scan->cwd, names.items[i - 1], NULL, NULL);

		if (quoted || !is_unrunnable_program(path))
			note = explain_named_path(scan, path);
		if (note == NULL && !scan->writes_are_watched)
			note = explain_after_cd(line, names.items[i - 1], path);
		free(path);
	}
	path_set_clear(&names);
	return note;
}

static char *
explain_signal_error(const struct scan *scan, const char *line, const char *cause UNUSED)
{
	const char *verb = strstr(line, "kill");
	long pid = verb == NULL ? 0 : strtol(verb + strcspn(verb, "0123456789"), NULL, 10);

	if (!sandbox_backend_stops_signals(scan->backend) || pid <= 0 || pid > INT_MAX ||
	    kill((pid_t)pid, 0) == -1)
		return NULL;
	return xasprintf("The sandbox stopped a signal to process %ld, which was not started by "
			 "this command or terminal. Stop it from the terminal that started it, "
			 "or " WAY_OUT ".",
	    pid);
}

static char *
explain_sudo_error(const struct scan *scan UNUSED, const char *line, const char *cause UNUSED)
{
	if (!text_starts_with(line, "sudo: ") && !text_starts_with(line, "doas: "))
		return NULL;
	return xstrdup("The sandbox lets no program gain privileges, so sudo cannot work in it. If "
		       "that is needed, " WAY_OUT ".");
}

static const struct {
	const char *words;
	char *(*explain)(const struct scan *scan, const char *line, const char *cause);
} causes[] = {
	{ "permission denied", explain_file_error },
	{ "read-only file system", explain_file_error },
	{ "device or resource busy", explain_file_error },
	{ "operation not permitted", explain_signal_error },
	{ "\"no new privileges\" flag is set", explain_sudo_error },
	{ "effective uid is not 0", explain_sudo_error },
	{ "must be owned by uid 0", explain_sudo_error },
	{ "not installed setuid", explain_sudo_error },
};

static char *
explain_line(struct scan *scan, const char *line)
{
	for (size_t i = 0; i < COUNT_OF(causes); i++) {
		const char *cause = strcasestr(line, causes[i].words);

		if (cause != NULL) {
			scan->lines_left--;
			return causes[i].explain(scan, line, cause);
		}
	}
	return NULL;
}

static char *
explain_lines(struct scan scan, const char *text, size_t length)
{
	char line[MAX_LINE_BYTES], *note = NULL;

	for (size_t at = 0; at < length && note == NULL && scan.lines_left > 0;) {
		const char *end = memchr(text + at, '\n', length - at);
		size_t size = end == NULL ? length - at : (size_t)(end - text) - at;

		if (size < sizeof(line)) {
			memcpy(line, text + at, size);
			line[size] = '\0';
			note = explain_line(&scan, line);
		}
		at += size + 1;
	}
	return note;
}

char *
diagnose_output(const struct plan *plan, const struct sandbox_backend *backend, const char *cwd,
    const char *output, size_t length, bool writes_are_watched)
{
	struct scan scan = { plan, backend, cwd, MAX_EXAMINED_LINES, writes_are_watched };
	size_t scanned = length < MAX_SCANNED_BYTES ? length : MAX_SCANNED_BYTES;
	char *note = explain_lines(scan, output, scanned);

	if (note == NULL && scanned < length)
		note = explain_lines(scan, output + length - scanned, scanned);
	return note;
}
