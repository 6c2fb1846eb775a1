#include "protocol/state_dir.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "lib/http/url.h"
#include "lib/os/file.h"
#include "lib/os/file_journal.h"
#include "lib/os/label.h"
#include "lib/os/path.h"
#include "lib/secret.h"
#include "lib/text.h"

#define MIN_FREE_BYTES MIB(1)
#define AGENT_PREFIX "agent-"
#define LOCK_TRIES 200
#define LOCK_PAUSE_US 10000

struct state_lock {
	int fd;
	int label;            /* or -1 */
	char *path;           /* to remove; NULL for the hub, or two hubs could lock two files */
	char *journal, *hold; /* an agent's other files: a prefix, and a path */
};

char *
state_prepare(const char *folder, struct error *err)
{
	char *run = xasprintf("%s/run", folder);
	int status = file_make_folders(run, 0700, err);

	free(run);
	if (status == -1)
		return NULL;
	char *real = realpath(folder, NULL);
	if (real == NULL || chmod(real, 0700) == -1) {
		error_set(err, ERR_FAILED,
		    "%s: cannot use it as the state folder: %s; choose another with --state-dir",
		    folder, strerror(errno));
		free(real);
		return NULL;
	}
	return real;
}

int
state_check_room(const char *folder, struct error *err)
{
	struct statvfs disk;

	if (statvfs(folder, &disk) == -1 || disk.f_blocks == 0)
		return 0;
	fsblkcnt_t blocks = geteuid() == 0 ? disk.f_bfree : disk.f_bavail;

	if (blocks * disk.f_frsize >= MIN_FREE_BYTES && (disk.f_files == 0 || disk.f_ffree > 0))
		return 0;
	return error_set(err, ERR_BUSY,
	    "the disk of the state folder %s is full, so calls and chats cannot be recorded; free some space there",
	    folder);
}

static char *
label_of(const char *folder, const char *program)
{
	char *real = path_follow("/", folder, NULL, NULL);
	char *label = xasprintf("signalbox-%s-%s", program, secret_digest(real).text);

	free(real);
	return label;
}

static struct state_lock *
lock_new(const char *path, struct error *err)
{
	struct flock range = { .l_type = F_WRLCK };
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (fd == -1 || fcntl(fd, F_SETLK, &range) == -1) {
		error_set(err, fd == -1 ? ERR_FAILED : ERR_CONFLICT, "%s: cannot lock it: %s", path,
		    strerror(errno));
		if (fd != -1)
			close(fd);
		return NULL;
	}
	struct state_lock *lock = xcalloc(1, sizeof(*lock));
	lock->fd = fd;
	lock->label = -1;
	return lock;
}

static struct state_lock *
with_label(struct state_lock *lock, const char *folder, const char *program)
{
	char *label = label_of(folder, program);

	if (lock != NULL)
		lock->label = label_add(label);
	free(label);
	return lock;
}

struct state_lock *
state_lock_hub(const char *folder, int port, struct error *err)
{
	char *path = xasprintf("%s/run/hub", folder);
	struct state_lock *lock = with_label(lock_new(path, err), folder, STATE_HUB);
	int other_port = 0;

	if (lock == NULL && err->code == ERR_CONFLICT) {
		state_hub(folder, &other_port);
		error_set(err, ERR_CONFLICT,
		    "a hub on port %d already uses the state folder %s; end it with `signalbox stop`, or give this one its own --state-dir",
		    other_port, folder);
	} else if (lock != NULL &&
	    (ftruncate(lock->fd, 0) == -1 || dprintf(lock->fd, "%d\n", port) < 0)) {
		error_set(err, ERR_FAILED, "%s: cannot write it: %s", path, strerror(errno));
		state_lock_free(lock);
		lock = NULL;
	}
	free(path);
	return lock;
}

/* The file may be deleted by its last holder between being opened and being locked. */
static struct state_lock *
lock_agent_file(const char *folder, const char *pid, struct error *err)
{
	char *path = xasprintf("%s/run/" AGENT_PREFIX "%s", folder, pid);
	struct state_lock *lock = lock_new(path, err);
	struct stat info;

	if (lock != NULL && fstat(lock->fd, &info) == 0 && info.st_nlink > 0) {
		lock->path = path;
		lock->journal = xasprintf("%s/run/journal-%s-", folder, pid);
		lock->hold = xasprintf("%s/" STATE_HOLD_PREFIX "%s", folder, pid);
		return lock;
	}
	if (lock != NULL)
		error_set(err, ERR_CONFLICT, "%s: cannot lock it: it was just deleted", path);
	state_lock_free(lock);
	free(path);
	return NULL;
}

/* Whoever can take an agent's lock knows that it is dead, and freeing the lock clears up. */
static void
clear_dead_agents(const char *folder)
{
	char *run = xasprintf("%s/run", folder);
	DIR *listing = opendir(run);
	struct error ignored;

	free(run);
	if (listing == NULL)
		return;
	for (const struct dirent *entry; (entry = readdir(listing)) != NULL;)
		if (text_starts_with(entry->d_name, AGENT_PREFIX))
			state_lock_free(lock_agent_file(
			    folder, entry->d_name + strlen(AGENT_PREFIX), &ignored));
	closedir(listing);
}

struct state_lock *
state_lock_agent(const char *folder, struct error *err)
{
	char *pid = xasprintf("%ld", (long)getpid());
	struct state_lock *lock;

	clear_dead_agents(folder);
	/* Another agent that is starting may have taken our new file for a dead one's. */
	for (int tries = 1; (lock = lock_agent_file(folder, pid, err)) == NULL &&
	     err->code == ERR_CONFLICT && tries < LOCK_TRIES;
	     tries++)
		usleep(LOCK_PAUSE_US);
	if (lock != NULL)
		journal_use(lock->journal);
	free(pid);
	return with_label(lock, folder, STATE_AGENT);
}

void
state_lock_free(struct state_lock *lock)
{
	if (lock == NULL)
		return;
	if (lock->path != NULL) {
		journal_recover(lock->journal);
		unlink(lock->hold);
		unlink(lock->path);
	}
	free(lock->journal);
	free(lock->hold);
	close(lock->fd);
	if (lock->label != -1)
		close(lock->label);
	free(lock->path);
	free(lock);
}

static pid_t
lock_holder(const char *folder, const char *name, int *port)
{
	struct flock range = { .l_type = F_WRLCK };
	char contents[16] = "";
	char *path = xasprintf("%s/run/%s", folder, name);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	pid_t holder = 0;

	free(path);
	if (fd == -1)
		return 0;
	if (fcntl(fd, F_GETLK, &range) == 0 && range.l_type != F_UNLCK && range.l_pid > 0 &&
	    read(fd, contents, sizeof(contents) - 1) != -1) {
		holder = range.l_pid;
		*port = (int)strtol(contents, NULL, 10);
	}
	close(fd);
	return holder;
}

pid_t
state_hub(const char *folder, int *port)
{
	return lock_holder(folder, "hub", port);
}

pid_t *
state_agents(const char *folder)
{
	char *run = xasprintf("%s/run", folder);
	DIR *listing = opendir(run);
	pid_t *agents = xcalloc(1, sizeof(*agents));
	size_t count = 0;

	free(run);
	if (listing == NULL)
		return agents;
	for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
		int port;
		pid_t holder = text_starts_with(entry->d_name, AGENT_PREFIX)
		    ? lock_holder(folder, entry->d_name, &port)
		    : 0;
		if (holder == 0)
			continue;
		agents = xreallocarray(agents, count + 2, sizeof(*agents));
		agents[count++] = holder;
		agents[count] = 0;
	}
	closedir(listing);
	return agents;
}

static void
add_process(pid_t pid, void *arg)
{
	pid_t **list = arg;
	size_t count = 0;

	for (; (*list)[count] != 0; count++)
		if ((*list)[count] == pid)
			return;
	*list = xreallocarray(*list, count + 2, sizeof(**list));
	(*list)[count] = pid;
	(*list)[count + 1] = 0;
}

pid_t *
state_find_all(const char *folder, const char *program)
{
	bool is_hub = text_equal(program, STATE_HUB);
	pid_t *found = is_hub ? xcalloc(2, sizeof(*found)) : state_agents(folder);
	char *label = label_of(folder, program);
	int port;

	if (is_hub)
		found[0] = state_hub(folder, &port);
	label_find(label, add_process, (void *)&found);
	free(label);
	return found;
}

char *
state_read_token(const char *path, struct error *err)
{
	struct buf contents = { 0 };
	char *token = NULL;

	if (file_read(path, KIB(8), &contents, err) == 0) {
		const char *start =
		    text_skip_blanks(buf_text(&contents) + utf8_bom_length(contents.data));
		size_t length = strcspn(start, " \t\r\n");
		if (length > 0 && text_is_blank(start + length))
			token = xstrndup(start, length);
		else
			error_set(err, ERR_BAD_REQUEST,
			    "%s:1: the file must hold one token and nothing else", path);
	}
	buf_free(&contents);
	return token;
}

char *
state_operator_token(const char *folder, const char *hub_url)
{
	struct error ignored;
	struct url url;
	int port;

	if (url_parse(hub_url, &url, &ignored) == -1 || state_hub(folder, &port) == 0 ||
	    port != url.port)
		return NULL;
	if (!text_equal(url.host, "127.0.0.1") && !text_equal(url.host, "::1") &&
	    !text_equal(url.host, "localhost"))
		return NULL;
	char *path = xasprintf("%s/" STATE_TOKEN_FILE, folder);
	char *token = state_read_token(path, &ignored);
	free(path);
	return token;
}
