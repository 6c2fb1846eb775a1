#include "agent/servers/file_watch.h"

#include <event2/event.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "lib/format/json.h"
#include "lib/loop.h"
#include "lib/os/path.h"

/* An editor saves in several steps. */
#define DEBOUNCE_S 0.05
#define EVENTS (IN_MASK_ADD | IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO)

struct file_watch {
	int fd;
	struct event *readable;
	struct timer *debounce;
	const char *const *paths;
	json_t *names; /* as keys, the entries that matter in any watched folder */
	void (*changed)(void *arg);
	void *arg;
};

/* Watches the file's folder or, while that is missing, the nearest one above it. */
static void
add_watch(struct file_watch *watch, const char *path)
{
	char *folder = xstrdup(path);

	for (char *slash; (slash = strrchr(folder, '/')) != NULL;) {
		json_object_set_new_nocheck(watch->names, slash + 1, json_true());
		*slash = '\0';
		if (inotify_add_watch(watch->fd, slash > folder ? folder : "/", EVENTS) != -1)
			break;
	}
	free(folder);
}

static void
add_watches(struct file_watch *watch)
{
	for (const char *const *path = watch->paths; *path != NULL; path++)
		add_watch(watch, *path);
}

static void
on_readable(evutil_socket_t fd, short what UNUSED, void *arg)
{
	struct file_watch *watch = arg;
	_Alignas(struct inotify_event) char events[KIB(16)];
	ssize_t length = read(fd, events, sizeof(events));

	for (ssize_t at = 0; at < length;) {
		const struct inotify_event *event = (struct inotify_event *)(events + at);

		if (event->len == 0 || json_object_get(watch->names, event->name) != NULL)
			timer_start(watch->debounce, DEBOUNCE_S);
		at += (ssize_t)(sizeof(*event) + event->len);
	}
}

static void
on_debounced(void *arg)
{
	struct file_watch *watch = arg;

	add_watches(watch);
	watch->changed(watch->arg);
}

struct file_watch *
file_watch_new(
    struct event_base *base, const char *const *paths, void (*changed)(void *arg), void *arg)
{
	int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);

	if (fd == -1)
		return NULL;
	struct file_watch *watch = xmalloc(sizeof(*watch));
	*watch = (struct file_watch){
		.fd = fd,
		.readable = xcheck(event_new(base, fd, EV_READ | EV_PERSIST, on_readable, watch)),
		.debounce = timer_new(base, on_debounced, watch),
		.paths = paths,
		.names = json_object(),
		.changed = changed,
		.arg = arg,
	};
	add_watches(watch);
	event_add(watch->readable, NULL);
	return watch;
}

/* A folder that is held open does not report its own deletion, so its parent has to. */
void
file_watch_add_folder(struct file_watch *watch, const char *folder)
{
	if (watch == NULL)
		return;
	char *path = xstrdup(folder), *parent = path_parent(folder);

	json_object_set_new_nocheck(watch->names, strrchr(folder, '/') + 1, json_true());
	inotify_add_watch(watch->fd, parent, IN_MASK_ADD | IN_DELETE);
	for (char *slash; (slash = strrchr(path, '/')) != NULL; *slash = '\0')
		inotify_add_watch(watch->fd, path, IN_MASK_ADD | IN_MOVE_SELF);
	free(parent);
	free(path);
}

void
file_watch_free(struct file_watch *watch)
{
	if (watch == NULL)
		return;
	event_free(watch->readable);
	timer_free(watch->debounce);
	close(watch->fd);
	json_decref(watch->names);
	free(watch);
}
