#include "agent/servers/watch.h"

#include <event2/event.h>
#include <libgen.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "lib/json.h"
#include "lib/timer.h"

/* An editor saves in several steps. */
#define SETTLE_S 0.05
#define EVENTS (IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO)

struct watch {
	int fd;
	struct event *readable;
	struct timer *settle;
	char **folders; /* ends with NULL */
	json_t *names;  /* the keys are those of the entries that matter in any of them */
	void (*changed)(void *arg);
	void *arg;
};

/* The file's folder or, while that is missing, the one in which it would appear. */
static void
add_watches(const struct watch *watch)
{
	for (char **folder = watch->folders; *folder != NULL; folder++)
		if (inotify_add_watch(watch->fd, *folder, EVENTS) == -1) {
			char *copy = xstrdup(*folder);
			inotify_add_watch(watch->fd, dirname(copy), EVENTS);
			free(copy);
		}
}

static void
on_readable(evutil_socket_t fd, short what UNUSED, void *arg)
{
	struct watch *watch = arg;
	_Alignas(struct inotify_event) char events[KIB(16)];
	ssize_t length = read(fd, events, sizeof(events));

	for (ssize_t at = 0; at < length;) {
		const struct inotify_event *event = (struct inotify_event *)(events + at);

		if (event->len == 0 || json_object_get(watch->names, event->name) != NULL)
			timer_start(watch->settle, SETTLE_S);
		at += (ssize_t)(sizeof(*event) + event->len);
	}
}

static void
on_settled(void *arg)
{
	struct watch *watch = arg;

	add_watches(watch);
	watch->changed(watch->arg);
}

static void
note_name(struct watch *watch, const char *path)
{
	const char *slash = strrchr(path, '/');

	json_object_set_new_nocheck(watch->names, slash != NULL ? slash + 1 : path, json_true());
}

struct watch *
watch_new(struct event_base *base, const char *const *paths, void (*changed)(void *arg), void *arg)
{
	int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	size_t count = 0;

	if (fd == -1)
		return NULL;
	while (paths[count] != NULL)
		count++;
	struct watch *watch = xmalloc(sizeof(*watch));
	*watch = (struct watch){
		.fd = fd,
		.readable = xcheck(event_new(base, fd, EV_READ | EV_PERSIST, on_readable, watch)),
		.settle = timer_new(base, on_settled, watch),
		.folders = xcalloc(count + 1, sizeof(char *)),
		.names = json_object(),
		.changed = changed,
		.arg = arg,
	};
	for (size_t i = 0; i < count; i++) {
		char *copy = xstrdup(paths[i]);

		watch->folders[i] = xstrdup(dirname(copy));
		note_name(watch, paths[i]);
		note_name(watch, watch->folders[i]);
		free(copy);
	}
	add_watches(watch);
	event_add(watch->readable, NULL);
	return watch;
}

void
watch_free(struct watch *watch)
{
	if (watch == NULL)
		return;
	event_free(watch->readable);
	timer_free(watch->settle);
	close(watch->fd);
	for (char **folder = watch->folders; *folder != NULL; folder++)
		free(*folder);
	free(watch->folders);
	json_decref(watch->names);
	free(watch);
}
