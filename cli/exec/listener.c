#include "cli/exec/listener.h"

#include <dirent.h>
#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "lib/os/local_socket.h"
#include "lib/os/path.h"
#include "lib/text.h"
#include "protocol/channel.h"
#include "protocol/hooks.h"

#define MAX_STRANGERS 32 /* who have not given the name yet; the oldest makes room */

/* A socket has this ending until it listens, so that no other exec takes it for a dead one's. */
#define NEW ".new"
#define NEW_FOR_S 60

struct stranger {
	struct listener *listener;
	struct event *event; /* NULL: the place is free */
};

struct listener {
	struct event_base *base;
	struct digest name;
	DIR *folder;
	struct event *event;
	struct stranger strangers[MAX_STRANGERS];
	size_t next_stranger;
	void (*connected)(int socket, void *arg);
	void *arg;
};

static void
close_event(struct event **event)
{
	if (*event == NULL)
		return;
	int fd = event_get_fd(*event);

	event_free(*event);
	close(fd);
	*event = NULL;
}

static void
on_first_message(evutil_socket_t fd, short what UNUSED, void *arg)
{
	struct stranger *stranger = arg;
	const struct listener *listener = stranger->listener;
	struct channel_message message;

	if (channel_receive(fd, &message) == -1 || message.kind != CHANNEL_NAME ||
	    !secret_equal(message.body, listener->name.text)) {
		close_event(&stranger->event);
		return;
	}
	event_free(stranger->event);
	stranger->event = NULL;
	listener->connected(fd, listener->arg);
}

static void
on_connection(evutil_socket_t fd, short what UNUSED, void *arg)
{
	struct listener *listener = arg;
	int peer = accept4(fd, NULL, NULL, SOCK_CLOEXEC);

	if (peer == -1)
		return;
	struct stranger *stranger = &listener->strangers[listener->next_stranger++ % MAX_STRANGERS];

	close_event(&stranger->event);
	stranger->listener = listener;
	stranger->event =
	    xcheck(event_new(listener->base, peer, EV_READ, on_first_message, stranger));
	event_add(stranger->event, NULL);
}

/* An exec that is killed while it waits cannot remove its own. */
static void
remove_dead_sockets(DIR *listing)
{
	int folder = dirfd(listing);
	struct stat info;

	for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
		if (fstatat(folder, entry->d_name, &info, AT_SYMLINK_NOFOLLOW) == -1 ||
		    !S_ISSOCK(info.st_mode) ||
		    (text_ends_with(entry->d_name, NEW) && time(NULL) - info.st_mtime < NEW_FOR_S))
			continue;
		int fd = local_socket_connect(folder, entry->d_name);

		if (fd != -1)
			close(fd);
		else if (errno == ECONNREFUSED)
			unlinkat(folder, entry->d_name, 0);
	}
}

static int
listen_as(int folder, const char *file)
{
	char *early = xasprintf("%s" NEW, file);
	int fd = local_socket_listen(folder, early);

	if (fd != -1 && renameat(folder, early, folder, file) == -1) {
		int cause = errno;

		unlinkat(folder, early, 0);
		close(fd);
		fd = -1;
		errno = cause;
	}
	free(early);
	return fd;
}

/* It makes no state folder: where there is none, there is no agent either. */
static int
open_socket(struct listener *listener, const char *state_dir, struct error *err)
{
	char *path = path_join(state_dir, CHANNEL_FOLDER);
	mode_t mask = umask(077);
	int fd = -1;

	if ((mkdir(path, 0700) == 0 || errno == EEXIST) &&
	    (listener->folder = opendir(path)) != NULL) {
		remove_dead_sockets(listener->folder);
		fd = listen_as(dirfd(listener->folder), channel_file(listener->name.text).text);
	}
	if (fd == -1)
		error_set(err, ERR_FAILED, "nothing ran, as no socket can be made in %s (%s); %s",
		    path, strerror(errno),
		    errno == EACCES || errno == EPERM || errno == EROFS
			? "`signalbox exec` cannot work inside a sandbox, so send the plain command, and if that fails too ask the user to run `signalbox doctor`"
			: "send the plain command again, and if that fails too ask the user to run `signalbox doctor`");
	umask(mask);
	free(path);
	return fd;
}

struct listener *
listener_new(struct event_base *base, const char *state_dir,
    void (*connected)(int socket, void *arg), void *arg, struct error *err)
{
	struct listener *listener = xmalloc(sizeof(*listener));
	char *random = secret_new("", 32);

	*listener = (struct listener){
		.base = base, .name = secret_digest(random), .connected = connected, .arg = arg
	};
	listener->name.text[HOOKS_TICKET_LENGTH] = '\0';
	free(random);
	int fd = open_socket(listener, state_dir, err);

	if (fd == -1) {
		listener_free(listener);
		return NULL;
	}
	listener->event =
	    xcheck(event_new(base, fd, EV_READ | EV_PERSIST, on_connection, listener));
	event_add(listener->event, NULL);
	return listener;
}

void
listener_free(struct listener *listener)
{
	if (listener == NULL)
		return;
	if (listener->event != NULL)
		unlinkat(dirfd(listener->folder), channel_file(listener->name.text).text, 0);
	if (listener->folder != NULL)
		closedir(listener->folder);
	close_event(&listener->event);
	for (size_t i = 0; i < MAX_STRANGERS; i++)
		close_event(&listener->strangers[i].event);
	free(listener);
}

const char *
listener_name(const struct listener *listener)
{
	return listener->name.text;
}
