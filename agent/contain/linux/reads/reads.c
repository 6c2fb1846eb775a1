/*
 * Landlock bounds what is handed back. The supervisor opens what the reach allows beyond that, by a
 * path without links that it has judged, and notes what is refused.
 */
#include "agent/contain/linux/reads/reads.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "agent/contain/linux/reads/refuse.h"
#include "agent/contain/linux/reads/ruleset.h"
#include "agent/contain/reach/fill.h"
#include "agent/contain/reach/mirror.h"
#include "agent/contain/reach/pnpm.h"
#include "agent/contain/reach/settings.h"
#include "agent/sandbox/linux/landlock_calls.h"
#include "lib/os/file.h"
#include "lib/text.h"

/* With any of these, the call is not one that only reads. Landlock ignores O_PATH. */
#define OTHER_FLAGS (O_ACCMODE | O_CREAT | O_TRUNC | O_PATH)
#define KEPT_FLAGS (O_DIRECTORY | O_NONBLOCK | O_NOATIME | O_DIRECT)

#define MAX_INTERPRETER_LINE 256
#define MAX_ACCOUNTS_BYTES MIB(4)

/* One command's. Only its own thread uses it. */
struct state {
	uint64_t filled;
};

/* A file that was found, open with O_PATH. */
struct request {
	int found, flags;
};

static int
reopen(const struct request *request)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", request->found);
	return open(path, (request->flags & KEPT_FLAGS) | O_RDONLY | O_NOCTTY | O_CLOEXEC);
}

/* With -1, it answers with errno. */
static void
give_take(const struct trap *trap, int fd, int flags)
{
	if (fd == -1) {
		trap_fail(trap, errno);
		return;
	}
	trap_give_descriptor(trap, fd, flags & O_CLOEXEC);
	close(fd);
}

static void
give_text(const struct trap *trap, const struct buf *text, int flags)
{
	int fd = memfd_create("settings", MFD_CLOEXEC);

	if (fd == -1 || file_write_all(fd, text->data, text->length) == -1)
		trap_fail(trap, errno);
	else
		give_take(trap, reopen(&(struct request){ fd, flags }), flags);
	if (fd != -1)
		close(fd);
}

/* It waits for a writer. */
static void
give_pipe(const struct trap *trap, void *arg)
{
	struct request *request = arg;
	int fd = -1, error = trap_adopt_ids(trap);

	trap_allow_forks();
	while (error == 0 && (fd = reopen(request)) == -1)
		error = errno == EINTR && trap_is_pending(trap) ? 0 : errno;
	trap_hold_forks();
	errno = error;
	give_take(trap, fd, request->flags);
	close(request->found);
	free(request);
}

static void
defer_pipe(const struct trap *trap, const struct request *request)
{
	struct request *copy = xmalloc(sizeof(*copy));

	*copy = *request;
	if (trap_defer(trap, give_pipe, copy))
		return;
	trap_fail(trap, EAGAIN);
	close(copy->found);
	free(copy);
}

/* libgit2, and so cargo, insists on reading as many bytes as stat() has promised. */
static void
pad(struct buf *text, size_t length)
{
	if (text->length > 0 && text->length < length && text->data[text->length - 1] != '\n')
		buf_putc(text, '\n');
	while (text->length < length)
		buf_putc(text, text->length + 1 < length ? ' ' : '\n');
}

static void
give_filtered(const struct trap *trap, const struct lookup *lookup, const struct request *request)
{
	struct buf text = { 0 }, harmless = { 0 };
	char cwd[PATH_MAX];
	int fd = reopen(request);

	if (fd == -1 || file_read_open(fd, SETTINGS_MAX_BYTES, &text) == -1) {
		trap_fail(trap, errno);
	} else {
		if (!lookup_folder(trap, AT_FDCWD, cwd) ||
		    !fill_repeats_settings(trap->confinement->reach, lookup->asked, cwd)) {
			settings_filter(&harmless,
			    text_ends_with(lookup->real, ".properties") ? lookup->real
									: lookup->asked,
			    buf_text(&text));
			pad(&harmless, text.length);
		}
		give_text(trap, &harmless, request->flags);
	}
	if (fd != -1)
		close(fd);
	buf_free(&harmless);
	buf_free(&text);
}

/* Under a /proc, wherever it is mounted, the supervisor may read more than the caller. */
static mode_t
servable_type(int fd)
{
	struct stat file;
	struct statfs system;

	if (fstat(fd, &file) == -1 || fstatfs(fd, &system) == -1 ||
	    system.f_type == PROC_SUPER_MAGIC)
		return 0;
	return file.st_mode & S_IFMT;
}

static void
serve(const struct trap *trap, const struct lookup *lookup, int flags, bool filtered)
{
	struct request request = { -1, flags };

	if (text_ends_with(lookup->asked, "/"))
		request.flags |= O_DIRECTORY;
	if (trap_adopt_ids(trap) == 0)
		request.found = landlock_open(lookup->real, O_PATH);
	mode_t type = servable_type(request.found);

	if (type == S_IFIFO && !filtered) {
		defer_pipe(trap, &request);
		return;
	}
	if (type == S_IFREG && filtered)
		give_filtered(trap, lookup, &request);
	else if (type == S_IFREG || type == S_IFDIR)
		give_take(trap, reopen(&request), flags);
	else
		trap_hand_back(trap);
	if (request.found != -1)
		close(request.found);
}

/* In place of a closed folder above the workspace, one that holds only the way down. */
static int
open_way(const struct reach *reach, const char *folder)
{
	const char *name = reach->root + strlen(folder) + (strcmp(folder, "/") != 0);
	int length = (int)strcspn(name, "/");
	char *way = xasprintf("%s/%zu", reach->ways, strlen(folder));
	char *link = xasprintf("%s/%.*s", way, length, name);
	char *target = xstrndup(reach->root, (size_t)(name - reach->root) + (size_t)length);

	mirror_link(target, link);
	int fd = landlock_open(way, O_RDONLY | O_DIRECTORY);

	free(target);
	free(link);
	free(way);
	return fd;
}

static void
refuse(const struct trap *trap, const struct lookup *lookup, int flags)
{
	const struct reach *reach = trap->confinement->reach;
	bool asked_for = refuse_was_asked_for(trap, lookup);

	if (!asked_for && path_set_has(&reach->blanks, lookup->real)) {
		give_text(trap, &(struct buf){ 0 }, flags);
		return;
	}
	refuse_note(trap, lookup, "reading", asked_for);
	if (!asked_for && reach->ways != NULL && path_is_within(reach->root, lookup->real) &&
	    strcmp(reach->root, lookup->real) != 0)
		give_take(trap, open_way(reach, lookup->real), flags);
	else
		trap_hand_back(trap);
}

/* Returns whether it has answered. */
static bool
show_pnpm_record(const struct trap *trap, const struct lookup *lookup, int flags)
{
	struct buf text = { 0 };
	bool differs = pnpm_show_record(trap->confinement->reach, lookup->real, &text);

	if (differs)
		give_text(trap, &text, flags);
	buf_free(&text);
	return differs;
}

/*
 * PAM lets not even root become a user who is missing from /etc/shadow. This stands in for the
 * file: it has the names from /etc/passwd, and no password. Returns whether it has answered.
 */
static bool
show_accounts(const struct trap *trap, const struct lookup *lookup, int flags)
{
	struct buf accounts = { 0 }, text = { 0 };
	struct error ignored;

	if (geteuid() != 0 || strcmp(lookup->real, "/etc/shadow") != 0 ||
	    !(refuse_caller_is(trap, "su") || refuse_caller_is(trap, "unix_chkpwd")))
		return false;
	file_read("/etc/passwd", MAX_ACCOUNTS_BYTES, &accounts, &ignored);
	for (const char *line = buf_text(&accounts); *line != '\0'; line += strspn(line, "\n")) {
		buf_printf(&text, "%.*s:*:::::::\n", (int)strcspn(line, ":\n"), line);
		line += strcspn(line, "\n");
	}
	give_text(trap, &text, flags);
	buf_free(&text);
	buf_free(&accounts);
	return true;
}

static bool
ends_in_link(const struct trap *trap, int folder, const struct lookup *lookup)
{
	char base[PATH_MAX];
	struct stat entry;

	if (!lookup_folder(trap, lookup->asked[0] == '/' ? AT_FDCWD : folder, base))
		return true;
	char *path =
	    lookup->asked[0] == '/' ? xstrdup(lookup->asked) : path_join(base, lookup->asked);
	bool is_link = lstat(path, &entry) == 0 && S_ISLNK(entry.st_mode);

	free(path);
	return is_link;
}

/* The ruleset grants the harmless devices, and a terminal may be the caller's own. */
static bool
is_left_to_landlock(const char *path)
{
	return landlock_allows_device(path) || path_is_within(path, "/dev/pts");
}

/* A rule stays with the file that it was made for, though /etc/passwd and its like get replaced. */
static bool
is_granted(const struct reach *reach, const char *path)
{
	const struct mark *mark = marks_find(&reach->marks, path);

	return mark->is_whole && (path[mark->length] != '\0' || mark_is_writable(mark));
}

static void
read_file(const struct trap *trap, int folder, uint64_t address, int flags)
{
	const struct reach *reach = trap->confinement->reach;
	struct lookup lookup;

	if (!lookup_path(trap, folder, address, &lookup)) {
		trap_hand_back(trap);
		return;
	}
	if (pnpm_is_record(lookup.real) && show_pnpm_record(trap, &lookup, flags))
		return;
	if (!lookup.exists) {
		if (reach->caches != NULL && path_is_within(lookup.real, reach->caches)) {
			trap_allow_forks();
			fill_missing(reach, lookup.real);
			trap_hold_forks();
		}
		trap_hand_back(trap);
	} else if (is_granted(reach, lookup.real) || is_left_to_landlock(lookup.real) ||
	    ((flags & O_NOFOLLOW) && ends_in_link(trap, folder, &lookup))) {
		trap_hand_back(trap);
	} else if (reach_may_read(reach, lookup.real)) {
		serve(trap, &lookup, flags, false);
	} else if (reach_is_filtered(reach, lookup.real) &&
	    /* It would commit the filtered copy. */
	    !(text_ends_with(lookup.real, "/.npmrc") && refuse_caller_is(trap, "git"))) {
		serve(trap, &lookup, flags, true);
	} else if (!show_accounts(trap, &lookup, flags)) {
		refuse(trap, &lookup, flags);
	}
}

static void
on_open(const struct trap *trap)
{
	read_file(trap, AT_FDCWD, trap->call.data.args[0], (int)trap->call.data.args[1]);
}

static void
on_openat(const struct trap *trap)
{
	const __u64 *args = trap->call.data.args;

	read_file(trap, (int)args[0], args[1], (int)args[2]);
}

static void
note_if_unrunnable(const struct trap *trap, const struct lookup *program)
{
	const struct reach *reach = trap->confinement->reach;
	bool is_closed = marks_find(&reach->marks, program->real)->exposure != OPENS_ALL;

	if ((is_closed || ruleset_predates(reach, program->real)) &&
	    access(program->real, X_OK) == 0)
		refuse_note(trap, program,
		    is_closed ? "running" : "running (until the next command) the new", true);
}

/* The kernel opens a script's interpreter itself, and says only that the script cannot run. */
static void
note_interpreter(const struct trap *trap, const struct lookup *program)
{
	struct lookup interpreter = { .exists = true };
	struct request request = { landlock_open(program->real, O_PATH) };
	int fd = servable_type(request.found) == S_IFREG ? reopen(&request) : -1;
	char line[MAX_INTERPRETER_LINE] = { 0 };

	if (fd != -1 && read(fd, line, sizeof(line) - 1) > 0 &&
	    sscanf(line, "#! %255s", interpreter.asked) == 1 && interpreter.asked[0] == '/') {
		char *real = path_follow("/", interpreter.asked, NULL, NULL);

		snprintf(interpreter.real, sizeof(interpreter.real), "%s", real);
		note_if_unrunnable(trap, &interpreter);
		free(real);
	}
	if (fd != -1)
		close(fd);
	if (request.found != -1)
		close(request.found);
}

static void
on_execve(const struct trap *trap)
{
	const struct reach *reach = trap->confinement->reach;
	struct state *state = trap->state;
	struct lookup lookup;

	if (lookup_path(trap, AT_FDCWD, trap->call.data.args[0], &lookup) && lookup.exists) {
		const char *slash = strrchr(lookup.asked, '/');

		note_if_unrunnable(trap, &lookup);
		if (reach_region(reach, lookup.real) == REGION_WORKSPACE)
			note_interpreter(trap, &lookup);
		trap_allow_forks();
		fill_for_program(reach, slash != NULL ? slash + 1 : lookup.asked, &state->filled);
		trap_hold_forks();
	}
	trap_hand_back(trap);
}

static void *
open_state(void *shared UNUSED, const struct confinement *confinement UNUSED)
{
	return xcalloc(1, sizeof(struct state));
}

static const struct trap_rule rules[] = {
	{ SCMP_SYS(open), on_open, .when = { { 1, OTHER_FLAGS, 0 } } },
	{ SCMP_SYS(openat), on_openat, .when = { { 2, OTHER_FLAGS, 0 } } },
	{ SCMP_SYS(execve), on_execve },
	{ 0 },
};

const struct trap_family read_calls = { rules, .open = open_state, .close = free };
