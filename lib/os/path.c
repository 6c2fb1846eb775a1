#include "lib/os/path.h"

#include <limits.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "lib/text.h"

#define MAX_LINKS 40

static void
drop_last_component(struct buf *path)
{
	const char *slash = strrchr(buf_text(path), '/');

	buf_truncate(path, slash != NULL ? (size_t)(slash - path->data) : 0);
}

/* The kernel follows links under /proc to what the asking process sees, not to their text. */
static bool
follow(struct buf *real, const char *path, int *links_left)
{
	if (*path == '/')
		buf_truncate(real, 0);
	for (size_t length; *(path += strspn(path, "/")) != '\0'; path += length) {
		char target[PATH_MAX];

		length = strcspn(path, "/");
		if (length <= 2 && strspn(path, ".") == length) {
			if (length == 2)
				drop_last_component(real);
			continue;
		}
		buf_putc(real, '/');
		buf_append(real, path, length);
		ssize_t target_length = readlink(real->data, target, sizeof(target) - 1);
		if (target_length == -1 && real->length >= PATH_MAX)
			return false;
		if (target_length == -1)
			continue;
		if (--*links_left < 0 || text_starts_with(real->data, "/proc/"))
			return false;
		target[target_length] = '\0';
		drop_last_component(real);
		if (!follow(real, target, links_left))
			return false;
	}
	return true;
}

char *
path_resolve(const char *path)
{
	struct buf real = { 0 };
	int links_left = MAX_LINKS;

	if (*path != '/' || !follow(&real, path, &links_left)) {
		buf_free(&real);
		return NULL;
	}
	if (real.length == 0)
		buf_putc(&real, '/');
	return buf_take(&real);
}

bool
path_is_within(const char *path, const char *folder)
{
	size_t length = strlen(folder);

	return strncmp(path, folder, length) == 0 &&
	    (path[length] == '\0' || path[length] == '/' || strcmp(folder, "/") == 0);
}

char *
path_absolute(const char *path, const char *base, const char *home)
{
	if (path[0] == '~' && (path[1] == '\0' || path[1] == '/'))
		return xasprintf("%s%s", home, path + 1);
	return path[0] == '/' ? xstrdup(path) : xasprintf("%s/%s", base, path);
}

const char *
path_home(void)
{
	const char *home = getenv("HOME");

	if (text_starts_with(home, "/"))
		return home;
	const struct passwd *user = getpwuid(geteuid());
	return user != NULL ? user->pw_dir : "/";
}

const char *
path_own_program(void)
{
	static char path[PATH_MAX];

	return path[0] != '\0' || readlink("/proc/self/exe", path, sizeof(path) - 1) > 0 ? path
											 : NULL;
}
