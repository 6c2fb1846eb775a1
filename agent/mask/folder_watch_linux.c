#include "agent/mask/folder_watch.h"

#include <linux/magic.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "lib/format/json.h"

#define EVENTS (IN_CREATE | IN_MOVED_TO | IN_CLOSE_WRITE | IN_ONLYDIR | IN_DONT_FOLLOW)
/* About what the kernel queues. A program that writes on and on must not keep the reader here. */
#define READS_MAX 32

struct folder_watch {
	int fd;
	json_t *labels; /* by watch descriptor */
};

struct key {
	char text[16];
};

static struct key
key_of(int descriptor)
{
	struct key key;

	snprintf(key.text, sizeof(key.text), "%d", descriptor);
	return key;
}

struct folder_watch *
folder_watch_new(void)
{
	struct folder_watch *watch = xmalloc(sizeof(*watch));

	*watch = (struct folder_watch){ inotify_init1(IN_NONBLOCK | IN_CLOEXEC), json_object() };
	return watch;
}

void
folder_watch_free(struct folder_watch *watch)
{
	if (watch->fd != -1)
		close(watch->fd);
	json_decref(watch->labels);
	free(watch);
}

/* There the kernel does not hear what another machine, or a container's host, writes. */
static bool
is_shared(const char *folder)
{
	struct statfs system;

	if (statfs(folder, &system) == -1)
		return false;
	unsigned type = (unsigned)system.f_type;

	return type == NFS_SUPER_MAGIC || type == V9FS_MAGIC || type == FUSE_SUPER_MAGIC ||
	    type == CIFS_SUPER_MAGIC || type == SMB2_SUPER_MAGIC || type == CEPH_SUPER_MAGIC;
}

bool
folder_watch_add(struct folder_watch *watch, const char *folder, const char *label)
{
	int descriptor = inotify_add_watch(watch->fd, folder, EVENTS);
	struct key key = key_of(descriptor);

	if (descriptor == -1)
		return false;
	if (json_object_size(watch->labels) >= FOLDER_WATCH_MAX &&
	    json_object_get(watch->labels, key.text) == NULL) {
		inotify_rm_watch(watch->fd, descriptor);
		return false;
	}
	json_object_set_new(watch->labels, key.text, json_string_nocheck(label));
	return !is_shared(folder);
}

bool
folder_watch_read(struct folder_watch *watch,
    void (*changed)(void *arg, const char *label, const char *name, bool is_folder), void *arg)
{
	_Alignas(struct inotify_event) char events[KIB(32)];
	bool is_complete = true;

	for (int reads = 0; reads < READS_MAX; reads++) {
		ssize_t length = read(watch->fd, events, sizeof(events));

		if (length <= 0)
			return is_complete;
		for (ssize_t at = 0; at < length;) {
			const struct inotify_event *event = (struct inotify_event *)(events + at);
			struct key key = key_of(event->wd);
			const char *label =
			    json_string_value(json_object_get(watch->labels, key.text));

			if (event->mask & IN_Q_OVERFLOW)
				is_complete = false;
			else if (event->mask & IN_IGNORED)
				json_object_del(watch->labels, key.text);
			else if (event->len > 0 && label != NULL)
				changed(arg, label, event->name, (event->mask & IN_ISDIR) != 0);
			at += (ssize_t)(sizeof(*event) + event->len);
		}
	}
	return false;
}
