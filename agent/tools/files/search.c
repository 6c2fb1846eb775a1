/* The agent's half of agent_search; protocol/tools/files.h says what is left to the hub. */
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/spawn/spawn.h"
#include "agent/tools/common.h"
#include "agent/tools/files/by_client.h"
#include "lib/loop.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/search/search_glob.h"
#include "protocol/secrets/credentials.h"
#include "protocol/tools/files.h"

#define TIMEOUT_S 25
#define FIRST_BATCH (SEARCH_MAX_MATCHES + 20)
#define LATER_BATCH 2000
#define MAX_RECORD_BYTES KIB(8)
#define MAX_STDERR_BYTES KIB(1)

/*
 * ripgrep runs in `folder`, in path order, and prints a record a line: "./PATH", or with a pattern
 * "./PATH" NUL "LINE:TEXT". The glob is applied here, since ripgrep's would beat .gitignore.
 */
struct search {
	struct agent *agent;
	struct job *job;
	const char *pattern, *after;
	char *folder, *home;
	char *only_file; /* ripgrep's flag for it, if the search is of one file */
	bool skips_credentials;
	struct search_glob *glob;
	struct process *process;
	struct timer *deadline;
	struct buf record, errors;
	struct buf file; /* that of the last record, as ripgrep names it */
	char *shown;     /* the same as callers know it; NULL if it is left out */
	json_t *matches;
};

static void
search_free(void *arg)
{
	struct search *search = arg;

	process_free(search->process);
	timer_free(search->deadline);
	search_glob_free(search->glob);
	buf_free(&search->record);
	buf_free(&search->errors);
	buf_free(&search->file);
	json_decref(search->matches);
	free(search->folder);
	free(search->home);
	free(search->only_file);
	free(search->shown);
	free(search);
}

/* What follows "~/", or NULL. */
static const char *
from_home(const struct search *search, const char *real)
{
	size_t skipped = strlen(search->home) + 1;

	return path_is_within(real, search->home) && strlen(real) > skipped ? real + skipped : NULL;
}

static bool
is_credentials(const struct search *search, const char *real)
{
	const char *rest = from_home(search, real);

	return rest != NULL && credentials_in_home(rest);
}

/* The policy has asked about credentials only if the search starts among them. */
static bool
skips_credentials(const struct search *search)
{
	const char *rest = from_home(search, search->folder);

	return search->only_file == NULL &&
	    (rest != NULL ? credentials_below(rest) && !credentials_in_home(rest)
			  : path_is_within(search->home, search->folder));
}

static void
search_finish(struct search *search, json_t *result_take, const struct error *err)
{
	struct job *job = search->job;

	/* Whether any of them matched would tell what they hold. */
	if (result_take != NULL && search->skips_credentials)
		json_object_set_new(result_take, "skips_credentials", json_true());
	search_free(search);
	tools_finish(job, result_take, err);
}

/* The order of a walk: a folder's files come before a sibling with a longer name. */
static bool
comes_after(const char *path, const char *other)
{
	path += text_starts_with(path, "./") ? 2 : 0;
	other += text_starts_with(other, "./") ? 2 : 0;
	for (; *path != '\0' && *path == *other; path++)
		other++;
	return (*path == '/' ? 1 : (unsigned char)*path * 2) >
	    (*other == '/' ? 1 : (unsigned char)*other * 2);
}

/* Relative to the root where it can be, and never such that it reads as the home folder. */
static char *
shown_path(const char *root, const char *real)
{
	if (!path_is_within(real, root) || text_equal(root, "/"))
		return xstrdup(real);
	real += strlen(root) + 1;
	return xasprintf("%s%s", *real == '~' ? "./" : "", real);
}

static void
enter_file(struct search *search, const char *name)
{
	char *real = path_join(search->folder, name);
	char *shown = shown_path(search->agent->root, real);

	buf_truncate(&search->file, 0);
	buf_puts(&search->file, name);
	free(search->shown);
	search->shown = NULL;
	if (utf8_valid(real, strlen(real)) &&
	    (search->after == NULL || comes_after(shown, search->after)) &&
	    (search->glob == NULL || search_glob_matches(search->glob, shown, name)) &&
	    !tools_path_is_closed(search->agent, real) &&
	    !(search->skips_credentials && is_credentials(search, real)))
		search->shown = shown;
	else
		free(shown);
	free(real);
}

static void
add_match(struct search *search, const char *rest, const char *end)
{
	json_t *match = json_build("{s:o}", "path", json_text(search->shown));

	if (search->pattern != NULL) {
		char *colon;
		long long line = strtoll(rest, &colon, 10);
		const char *text = MIN(colon + 1, end);

		end -= end > text && end[-1] == '\r';
		json_object_set_new(match, "line", json_integer(line));
		json_object_set_new(match, "text", json_bytes(text, (size_t)(end - text)));
	}
	json_array_append_new(search->matches, match);
}

/* Returns false once the batch is full, which it is only between files. */
static bool
take_record(struct search *search)
{
	const char *record = buf_text(&search->record), *end = record + search->record.length;
	const char *rest = record + strlen(record) + 1;

	/* A notice about a binary file has no NUL. */
	if (!text_starts_with(record, "./") || (search->pattern != NULL && rest > end))
		return true;
	if (!text_equal(record + 2, buf_text(&search->file))) {
		if (json_array_size(search->matches) >=
		    (search->after == NULL ? FIRST_BATCH : LATER_BATCH))
			return false;
		enter_file(search, record + 2);
	}
	if (search->shown != NULL)
		add_match(search, rest, end);
	return true;
}

static void
on_output(void *arg, enum process_stream stream, const char *bytes, size_t length)
{
	struct search *search = arg;

	if (stream == PROCESS_STDERR) {
		buf_append(
		    &search->errors, bytes, MIN(length, MAX_STDERR_BYTES - search->errors.length));
		return;
	}
	for (const char *end = bytes + length; bytes < end;) {
		const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
		size_t piece = (size_t)((newline != NULL ? newline : end) - bytes);

		buf_append(
		    &search->record, bytes, MIN(piece, MAX_RECORD_BYTES - search->record.length));
		if (newline == NULL)
			return;
		if (!take_record(search)) {
			search_finish(search,
			    json_build("{s:O, s:o}", "matches", search->matches, "last",
				json_text(search->shown)),
			    NULL);
			return;
		}
		buf_truncate(&search->record, 0);
		bytes = newline + 1;
	}
}

/* ripgrep exits 1 without a match, and 2 in silence if some file could not be read. */
static void
on_exited(void *arg, int exit_code)
{
	struct search *search = arg;
	const char *errors = buf_text(&search->errors);
	struct error err;

	if (exit_code < 2 || (exit_code == 2 && *errors == '\0')) {
		search_finish(search, json_build("{s:O}", "matches", search->matches), NULL);
		return;
	}
	const char *advice = strstr(errors, "\n\n"); /* on ripgrep's own flags */
	if (exit_code == 2)
		error_set(&err, ERR_BAD_REQUEST,
		    "the pattern is not a valid regex for one line: %.*s\nTo find ( [ { * + ? as text, put \\ before them",
		    (int)(advice != NULL ? (size_t)(advice - errors) : strlen(errors)), errors);
	else
		error_set(&err, ERR_FAILED, "ripgrep ended with status %d; try a narrower path",
		    exit_code);
	search_finish(search, NULL, &err);
}

static void
on_deadline(void *arg)
{
	struct search *search = arg;
	struct error err;

	if (process_has_exited(search->process))
		return;
	error_set(
	    &err, ERR_FAILED, "the search took longer than %d s; give a narrower path", TIMEOUT_S);
	search_finish(search, NULL, &err);
}

/* Given as an operand instead, the name would be followed if it had just become a link. */
static char *
flag_for_file(const char *name)
{
	struct buf flag = { 0 };

	buf_puts(&flag, "--glob=/");
	for (; *name != '\0'; name++)
		buf_printf(&flag, "%s%c", strchr("\\*?[]{} ", *name) != NULL ? "\\" : "", *name);
	return buf_take(&flag);
}

static int
choose_start(struct search *search, const char *path, struct error *err)
{
	struct stat info;

	search->home = path_follow("/", path_home(), NULL, NULL);
	search->folder =
	    tools_open_path(search->agent, search->job, path != NULL ? path : ".", err);
	if (search->folder == NULL)
		return -1;
	if (lstat(search->folder, &info) == -1)
		return error_set(err, ERR_FAILED,
		    "%s does not exist; leave out path to search the workspace", search->folder);
	if (S_ISDIR(info.st_mode))
		return 0;
	char *slash = strrchr(search->folder, '/');
	if (!S_ISREG(info.st_mode) || strchr(slash, '\n') != NULL)
		return error_set(err, ERR_FAILED,
		    "%s is a special file or has a line break in its name, and cannot be searched",
		    search->folder);
	search->only_file = flag_for_file(slash + 1);
	slash[slash == search->folder] = '\0';
	return 0;
}

static bool
is_in_repository(const char *folder)
{
	char *path = xstrdup(folder);
	bool found = false;

	for (char *end = path + strlen(path); end != NULL && !found; end = strrchr(path, '/')) {
		*end = '\0';
		char *git = xasprintf("%s/.git", path);
		found = access(git, F_OK) == 0;
		free(git);
	}
	free(path);
	return found;
}

static int
start_ripgrep(struct search *search, const char *program, struct error *err)
{
	char *max_count = xasprintf("--max-count=%d", SEARCH_MAX_MATCHES + 1);
	char *max_size = xasprintf("--max-filesize=%zu", FILE_MAX_BYTES);
	const char *argv[32] = { program, "--no-config", "--no-follow", "--hidden", "--sort=path",
		"--no-messages", "--no-ignore-messages", "--color=never", "--glob=!.git",
		"--glob=!*\n*" };
	const char *const for_lines[] = { "--null", "--with-filename", "--line-number",
		"--no-heading", "--line-buffered", "--crlf", "--max-columns=300",
		"--max-columns-preview", max_count, "--regexp", search->pattern };
	size_t count = 0;

	while (argv[count] != NULL)
		count++;
	/* Inside a repository, this would also apply the .gitignore files above its top. */
	if (!is_in_repository(search->folder))
		argv[count++] = "--no-require-git";
	if (search->pattern == NULL)
		argv[count++] = "--files";
	for (size_t i = 0; search->pattern != NULL && i < COUNT_OF(for_lines); i++)
		argv[count++] = for_lines[i];
	if (search->only_file != NULL) {
		argv[count++] = "--max-depth=1";
		argv[count++] = search->only_file;
	} else if (search->pattern != NULL) {
		argv[count++] = max_size;
	}
	argv[count] = "./";

	const struct process_options options = { .argv = argv,
		.cwd = search->folder,
		.output = on_output,
		.exited = on_exited,
		.arg = search };
	search->process = spawn(search->agent, &options, SPAWN_REAL_CWD, err);
	free(max_count);
	free(max_size);
	return search->process != NULL ? 0 : -1;
}

static int
search_start(struct search *search, const json_t *arguments, struct error *err)
{
	const char *glob = tools_text(arguments, "glob");

	if ((glob != NULL && (search->glob = search_glob_new(glob, err)) == NULL) ||
	    choose_start(search, tools_text(arguments, "path"), err) == -1)
		return -1;
	search->skips_credentials = skips_credentials(search);
	char *program = spawn_find_helper(search->agent, "rg", "ripgrep", err);
	if (program == NULL)
		return error_set(
		    err, ERR_FAILED, "%s, and use grep or find meanwhile", err->message);
	int status = start_ripgrep(search, program, err);
	free(program);
	return status;
}

static void
search_run(struct agent *agent, struct job *job, const json_t *arguments)
{
	struct error err;

	if (!job_take_slot(job))
		return;
	struct search *search = xmalloc(sizeof(*search));
	*search = (struct search){
		.agent = agent,
		.job = job,
		.pattern = tools_text(arguments, "pattern"),
		.after = tools_text(arguments, "after"),
		.deadline = timer_new(agent->base, on_deadline, search),
		.matches = json_array(),
	};
	if (search_start(search, arguments, &err) == -1) {
		search_finish(search, NULL, &err);
		return;
	}
	timer_start(search->deadline, TIMEOUT_S);
	job_on_abandoned(job, search_free, search);
}

static const struct handler handlers[] = {
	{ .name = "agent_search", .run = search_run, .check_for_client = by_client_check_search },
	{ 0 },
};

const struct agent_part search_part = { .tools = handlers };
