#include "agent/undo/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sha2.h>
#include <string.h>
#include <unistd.h>

int
tree_descend(int folder, const char *name)
{
	return openat(folder, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

int
tree_open(struct tree *tree, const struct agent *agent, struct error *err)
{
	char *real = realpath(agent->root, NULL);
	bool is_there = real != NULL && strcmp(real, agent->root) == 0;

	free(real);
	*tree = (struct tree){ .agent = agent, .root = -1, .folder = -1 };
	if (is_there)
		tree->root = tree_descend(AT_FDCWD, agent->root);
	if (tree->root == -1)
		return error_set(
		    err, ERR_FAILED, "%s has been moved, or cannot be read", agent->root);
	return 0;
}

static void
leave_folder(struct tree *tree)
{
	if (tree->folder != -1)
		close(tree->folder);
	tree->folder = -1;
}

void
tree_close(struct tree *tree)
{
	leave_folder(tree);
	if (tree->root != -1)
		close(tree->root);
	buf_free(&tree->folder_path);
	buf_free(&tree->scratch);
}

bool
tree_guards(struct tree *tree, const char *path)
{
	buf_truncate(&tree->scratch, 0);
	buf_puts(&tree->scratch, tree->agent->root[1] != '\0' ? tree->agent->root : "");
	buf_putc(&tree->scratch, '/');
	buf_puts(&tree->scratch, path);
	return sandbox_guards(tree->agent->sandbox, tree->scratch.data);
}

int
tree_parent(struct tree *tree, const char *path, const char **name)
{
	const char *slash = strrchr(path, '/');
	size_t length = slash != NULL ? (size_t)(slash - path) : 0;
	int folder = tree->root, failure = 0;

	*name = slash != NULL ? slash + 1 : path;
	if (tree->folder != -1 && tree->folder_path.length == length &&
	    memcmp(tree->folder_path.data, path, length) == 0)
		return tree->folder;
	leave_folder(tree);
	if (slash == NULL)
		return tree->root;

	char *segments = xstrndup(path, length);
	for (char *rest = segments, *next; folder != -1 && (next = strsep(&rest, "/")) != NULL;) {
		folder = tree_descend(folder, next);
		failure = errno;
		leave_folder(tree);
		tree->folder = folder;
	}
	free(segments);
	buf_truncate(&tree->folder_path, 0);
	buf_append(&tree->folder_path, path, length);
	errno = failure;
	return folder;
}

void
tree_hash(const struct buf *contents, uint8_t hash[SNAPSHOT_HASH_BYTES])
{
	SHA2_CTX context;

	SHA256Init(&context);
	SHA256Update(&context, (const uint8_t *)buf_text(contents), contents->length);
	SHA256Final(hash, &context);
}

/* It may have been swapped for a pipe or a link since it was looked at. */
static enum item_kind
read_file(int folder, const char *name, size_t max, struct buf *contents)
{
	int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	char chunk[KIB(64)];
	struct stat status;
	ssize_t got = -1;

	if (fd == -1)
		return ITEM_OTHER;
	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
		while (contents->length <= max && (got = read(fd, chunk, sizeof(chunk))) > 0)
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
tree_read(int folder, const char *name, size_t max, struct buf *contents)
{
	struct stat status;

	buf_truncate(contents, 0);
	if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == -1)
		return (struct item_state){ .kind = errno == ENOENT ? ITEM_ABSENT : ITEM_OTHER };

	struct item_state state = item_from_stat(&status);
	if (state.kind == ITEM_FILE)
		state.kind = state.size > max ? ITEM_HUGE : read_file(folder, name, max, contents);
	else if (state.kind == ITEM_LINK)
		state.kind = read_link(folder, name, contents);
	if (item_has_contents(&state))
		tree_hash(contents, state.hash);
	return state;
}

struct item_state
tree_read_path(struct tree *tree, const char *path, struct buf *contents)
{
	const char *name;
	int folder = tree_parent(tree, path, &name);

	return folder != -1 ? tree_read(folder, name, TREE_SAVE_MAX_BYTES, contents)
			    : (struct item_state){ .kind = ITEM_ABSENT };
}
