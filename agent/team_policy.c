#include "agent/team_policy.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "lib/base64.h"
#include "lib/os/file.h"
#include "lib/os/misnamed.h"
#include "lib/os/path.h"
#include "lib/secret.h"
#include "lib/text.h"
#include "protocol/git/repository.h"
#include "protocol/link.h"

/* A link could lead to a secret, which an error would quote, or to a file that is not guarded. */
static const char *
read_plain_file(const char *folder, const char *path, struct buf *text)
{
	struct stat info;

	if (lstat(folder, &info) == 0 && S_ISLNK(info.st_mode))
		return "its folder is a link; put the folder itself there";
	if (lstat(path, &info) == -1)
		return strerror(errno);
	if (!S_ISREG(info.st_mode))
		return "it is a link, a folder or the like; put the file itself there";

	int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	int error = fd == -1 || file_read_open(fd, TEAM_POLICY_MAX_BYTES, text) == -1 ? errno : 0;

	if (fd != -1)
		close(fd);
	if (error == EFBIG)
		return "the file is larger than 64 KiB";
	return error != 0 ? strerror(error) : NULL;
}

/* `up` leads from the workspace's root to `top`. */
static void
add_file(json_t *files, const char *top, const char *up)
{
	char *path = path_join(top, TEAM_POLICY_FILE), *folder = path_parent(path);
	char *name = xasprintf("%s" TEAM_POLICY_FILE, up);
	json_t *file = NULL;
	struct buf text = { 0 };
	struct stat info;
	struct error err;

	if (misnamed_check(path, NULL, &err) == -1) {
		file = json_build("{s:o}", "error", json_text(err.message));
	} else if (lstat(path, &info) == 0 || (errno != ENOENT && errno != ENOTDIR)) {
		const char *cause = read_plain_file(folder, path, &text);
		char *value = cause != NULL ? xasprintf("%s:1: %s", name, cause)
					    : base64_encode(buf_text(&text), text.length);

		file = json_build("{s:s}", cause != NULL ? "error" : "bytes", value);
		free(value);
	}
	if (file != NULL) {
		json_object_update_new(
		    file, json_build("{s:s, s:o}", "name", name, "top", json_text(top)));
		json_array_append_new(files, file);
	}
	buf_free(&text);
	free(name);
	free(folder);
	free(path);
}

/*
 * A contained command can run `git init`, so a .git folder in the root does not end the search. It
 * cannot make the .git file of a worktree or a submodule.
 */
static void
add_file_above(json_t *files, const char *root)
{
	char *folder = xstrdup(root);
	struct buf up = { 0 };

	for (bool is_top = git_top_marker(root) == S_IFREG; !is_top && !text_equal(folder, "/");) {
		char *parent = path_parent(folder);

		free(folder);
		folder = parent;
		buf_puts(&up, "../");
		is_top = git_top_marker(folder) != 0;
		if (is_top)
			add_file(files, folder, buf_text(&up));
	}
	buf_free(&up);
	free(folder);
}

json_t *
team_policy_read(const char *root)
{
	json_t *files = json_array();

	add_file(files, root, "");
	add_file_above(files, root);
	if (json_array_size(files) == 0) {
		json_decref(files);
		return json_null();
	}
	char *formatted = json_format(files);
	struct digest digest = secret_digest(formatted);

	free(formatted);
	return json_build("{s:s, s:o}", "digest", digest.text, "files", files);
}
