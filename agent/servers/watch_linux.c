#include "agent/servers/watch_linux.h"

#include <event2/event.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "lib/format/json.h"
#include "lib/shell_words.h"
#include "lib/timer.h"

/* An editor saves in several steps. */
#define SETTLE_S 0.05
#define EVENTS (IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO)

struct watch {
	int fd;
	struct event *readable;
	struct timer *settle;
	char **paths;  /* ends with NULL */
	json_t *names; /* as keys, the entries that matter in any watched folder */
	void (*changed)(void *arg);
	void *arg;
};

/* Watches the file's folder or, while that is missing, the nearest one above it. */
static void
add_watch(struct watch *watch, const char *path)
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
add_watches(struct watch *watch)
{
	for (char **path = watch->paths; *path != NULL; path++)
		add_watch(watch, *path);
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
		.paths = xcalloc(count + 1, sizeof(char *)),
		.names = json_object(),
		.changed = changed,
		.arg = arg,
	};
	for (size_t i = 0; i < count; i++)
		watch->paths[i] = xstrdup(paths[i]);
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
	shell_words_free(watch->paths);
	json_decref(watch->names);
	free(watch);
}
