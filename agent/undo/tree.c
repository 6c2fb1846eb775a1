#include "agent/undo/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sha2.h>
#include <string.h>
#include <unistd.h>

int
site_descend(int folder, const char *name)
{
	return openat(folder, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

int
site_open(struct site *site, const struct agent *agent, struct error *err)
{
	char *real = realpath(agent->root, NULL);
	bool is_there = real != NULL && strcmp(real, agent->root) == 0;

	free(real);
	*site = (struct site){ .agent = agent, .root = -1, .folder = -1 };
	if (is_there)
		site->root = site_descend(AT_FDCWD, agent->root);
	if (site->root == -1)
		return error_set(
		    err, ERR_FAILED, "%s has been moved, or cannot be read", agent->root);
	return 0;
}

static void
leave_folder(struct site *site)
{
	if (site->folder != -1)
		close(site->folder);
	site->folder = -1;
}

void
site_close(struct site *site)
{
	leave_folder(site);
	if (site->root != -1)
		close(site->root);
	buf_free(&site->folder_path);
	buf_free(&site->scratch);
}

bool
site_guards(struct site *site, const char *path)
{
	buf_truncate(&site->scratch, 0);
	buf_puts(&site->scratch, site->agent->root[1] != '\0' ? site->agent->root : "");
	buf_putc(&site->scratch, '/');
	buf_puts(&site->scratch, path);
	return sandbox_guards(site->agent->sandbox, site->scratch.data);
}

int
site_parent(struct site *site, const char *path, const char **name)
{
	const char *slash = strrchr(path, '/');
	size_t length = slash != NULL ? (size_t)(slash - path) : 0;
	int folder = site->root, failure = 0;

	*name = slash != NULL ? slash + 1 : path;
	if (site->folder != -1 && site->folder_path.length == length &&
	    memcmp(site->folder_path.data, path, length) == 0)
		return site->folder;
	leave_folder(site);
	if (slash == NULL)
		return site->root;

	char *segments = xstrndup(path, length);
	for (char *rest = segments, *next; folder != -1 && (next = strsep(&rest, "/")) != NULL;) {
		folder = site_descend(folder, next);
		failure = errno;
		leave_folder(site);
		site->folder = folder;
	}
	free(segments);
	buf_truncate(&site->folder_path, 0);
	buf_append(&site->folder_path, path, length);
	errno = failure;
	return folder;
}

void
site_hash(const struct buf *contents, uint8_t hash[SNAPSHOT_HASH_BYTES])
{
	SHA2_CTX context;

	SHA256Init(&context);
	SHA256Update(&context, (const uint8_t *)buf_text(contents), contents->length);
	SHA256Final(hash, &context);
}

/* It may have been swapped for a pipe or a link since it was looked at. */
static enum item_kind
read_file(int folder, const char *name, struct buf *contents)
{
	int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	char chunk[KIB(64)];
	struct stat status;
	ssize_t got = -1;

	if (fd == -1)
		return ITEM_OTHER;
	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
		while (contents->length <= SITE_FILE_MAX_BYTES &&
		    (got = read(fd, chunk, sizeof(chunk))) > 0)
			buf_append(contents, chunk, (size_t)got);
	close(fd);
	return got == 0 ? ITEM_FILE : got > 0 ? ITEM_HUGE : ITEM_OTHER;
}

static enum item_kind
read_link(int folder, const char *name, struct buf *contents)
{
	char target[PATH_MAX];
	ssize_t length = readlinkat(folder, name, target, sizeof(target));

	if (length == -1)
		return ITEM_OTHER;
	buf_append(contents, target, (size_t)length);
	return ITEM_LINK;
}

struct item_state
site_read(int folder, const char *name, struct buf *contents)
{
	struct stat status;

	buf_truncate(contents, 0);
	if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == -1)
		return (struct item_state){ .kind = errno == ENOENT ? ITEM_ABSENT : ITEM_OTHER };

	struct item_state state = item_from_stat(&status);
	if (state.kind == ITEM_FILE)
		state.kind = state.size > SITE_FILE_MAX_BYTES ? ITEM_HUGE
							      : read_file(folder, name, contents);
	else if (state.kind == ITEM_LINK)
		state.kind = read_link(folder, name, contents);
	if (item_has_contents(&state))
		site_hash(contents, state.hash);
	return state;
}
