#include "lib/os/path.h"

#include <limits.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/text.h"

#define MAX_LINKS 40

struct walk {
	struct buf real; /* so far; empty at the root */
	int links;
	bool is_uncertain;
	void (*on_link)(const char *link, void *arg);
	void *arg;
};

static void
drop_last_component(struct buf *path)
{
	const char *slash = strrchr(buf_text(path), '/');

	buf_truncate(path, slash != NULL ? (size_t)(slash - path->data) : 0);
}

static void
follow(struct walk *walk, const char *path)
{
	struct buf *real = &walk->real;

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
		if (target_length == -1 || ++walk->links > MAX_LINKS) {
			walk->is_uncertain |= target_length != -1 || real->length >= PATH_MAX;
			continue;
		}
		/* Links under /proc lead to what the asking process sees, not to their text. */
		walk->is_uncertain |= text_starts_with(real->data, "/proc/");
		if (walk->on_link != NULL)
			walk->on_link(real->data, walk->arg);
		target[target_length] = '\0';
		drop_last_component(real);
		follow(walk, target);
	}
}

static char *
walk_from(struct walk *walk, const char *base, const char *path)
{
	buf_puts(&walk->real, text_equal(base, "/") ? "" : base);
	follow(walk, path);
	if (walk->real.length == 0)
		buf_putc(&walk->real, '/');
	return buf_take(&walk->real);
}

char *
path_resolve(const char *path)
{
	struct walk walk = { 0 };
	char *real = *path == '/' ? walk_from(&walk, "/", path) : NULL;

	if (!walk.is_uncertain)
		return real;
	free(real);
	return NULL;
}

char *
path_follow(
    const char *base, const char *path, void (*on_link)(const char *link, void *arg), void *arg)
{
	return walk_from(&(struct walk){ .on_link = on_link, .arg = arg }, base, path);
}

char *
path_join(const char *folder, const char *name)
{
	return xasprintf("%s/%s", text_equal(folder, "/") ? "" : folder, name);
}

char *
path_parent(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash == NULL || slash == path ? xstrdup("/")
					      : xstrndup(path, (size_t)(slash - path));
}

bool
path_is_folder(const char *path)
{
	struct stat entry;

	return stat(path, &entry) == 0 && S_ISDIR(entry.st_mode);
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
path_search_list(void)
{
	const char *list = getenv("PATH");

	return list != NULL ? list : "/usr/bin:/bin";
}

char *
path_search(const char *list, const char *name,
    bool (*accept)(const char *folder, const char *file, void *arg), void *arg)
{
	char *folders = xstrdup(list), *rest = folders, *found = NULL;

	for (char *folder; found == NULL && (folder = strsep(&rest, ":")) != NULL;) {
		char *file = path_join(folder, name);
		struct stat info;

		if (*folder == '/' && stat(file, &info) == 0 && S_ISREG(info.st_mode) &&
		    access(file, X_OK) == 0 && (accept == NULL || accept(folder, file, arg)))
			found = file;
		else
			free(file);
	}
	free(folders);
	return found;
}

char *
path_find_program(const char *name)
{
	return path_search(path_search_list(), name, NULL, NULL);
}
