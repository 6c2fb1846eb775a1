/* A command's Unix sockets: the workspace's own connect at once, and the others are judged. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "agent/contain/linux/sockets/handlers.h"
#include "lib/clock.h"
#include "lib/text.h"

/*
 * Libraries try these in passing, and go on without them. Each would look up names, or pass on
 * what it is given, outside containment; and a question about one would come with every command.
 */
static const char *const tried_in_passing[] = { "/run/nscd/socket", "/run/nslcd/socket",
	"/run/systemd/resolve/", "/run/systemd/userdb/", "/run/systemd/machine/",
	"/run/systemd/journal/", "/systemd/notify", "/var/lib/sss/pipes/",
	"/run/avahi-daemon/socket", "/run/samba/winbindd/", "/run/winbindd/", "/dev/log" };

/* So is this one, for every host name where nss-mymachines is set up; but programs also need it. */
#define SYSTEM_BUS "/run/dbus/system_bus_socket"

struct attempt {
	struct copy copy;
	struct given_address to; /* for a file, this leads through `file` */
	int file;                /* open with O_PATH; -1 for an abstract name */
	uint64_t cookie;         /* of an abstract name's listener */
	bool is_foreign;
	char name[PATH_MAX];
};

static bool
is_tried_in_passing(const char *path)
{
	for (size_t i = 0; i < COUNT_OF(tried_in_passing); i++)
		if (strstr(path, tried_in_passing[i]) != NULL)
			return true;
	return false;
}

static size_t
name_length(const struct given_address *address)
{
	return address->size - offsetof(struct sockaddr_un, sun_path);
}

/* A path that fills the address has no end there, but the bytes after an address are zero. */
static const char *
path_of(const struct given_address *address)
{
	return (const char *)&address->storage + offsetof(struct sockaddr_un, sun_path);
}

/* `out` has PATH_MAX bytes. Some programs pad a name with zeros, which are left out. */
static void
spell_abstract(const struct given_address *address, char *out)
{
	const unsigned char *name = (const unsigned char *)address->local.sun_path;
	size_t length = name_length(address), at = 0;

	while (length > 1 && name[length - 1] == '\0')
		length--;
	out[at++] = '@';
	for (size_t i = 1; i < length; i++)
		if (name[i] > ' ' && name[i] <= '~' && name[i] != '\\')
			out[at++] = (char)name[i];
		else
			at += (size_t)snprintf(out + at, PATH_MAX - at, "\\x%02x", name[i]);
	out[at] = '\0';
}

/* `out` has PATH_MAX bytes. */
static int
spell_file(int file, char *out)
{
	char link[64];

	snprintf(link, sizeof(link), "/proc/self/fd/%d", file);
	ssize_t length = readlink(link, out, PATH_MAX - 1);

	out[length > 0 ? length : 0] = '\0';
	return length == -1 ? errno : 0;
}

/* Landlock will refuse it, and tell nobody. */
static void
note_closed_folder(const struct trap *trap, const char *path)
{
	char *copy = xstrdup(path), real[PATH_MAX];
	int folder = caller_open(trap, dirname(copy));

	free(copy);
	if (folder == -1)
		return;
	enum region region = spell_file(folder, real) == 0
	    ? reach_region(trap->confinement->reach, real)
	    : REGION_SCRATCH;

	if (region == REGION_CLOSED || region == REGION_SANDBOXED)
		refusals_add(trap->confinement->refusals,
		    region == REGION_CLOSED ? REFUSAL_SANDBOXED : REFUSAL_CONTAINED,
		    "making a socket in %s", real);
	close(folder);
}

void
unix_bind(const struct trap *trap, struct copy *copy, const struct given_address *name)
{
	/* A copy may be all that still holds an abstract name. */
	if (path_of(name)[0] == '\0')
		copies_sweep(sockets_of(trap)->copies);
	else
		note_closed_folder(trap, path_of(name));
	if (copy->fd != -1)
		socket_keep(trap, copy, STAGE_BOUND);
	copy_close(copy);
	trap_hand_back(trap);
}

int
unix_refuse_datagram(const struct trap *trap, const struct given_address *to)
{
	char name[PATH_MAX];
	int error = given_address_check(to, AF_UNIX);

	if (error != 0)
		return error;
	if (path_of(to)[0] == '\0')
		spell_abstract(to, name);
	else
		snprintf(name, sizeof(name), "%s", path_of(to));
	if (is_tried_in_passing(name))
		return ENOENT;
	refusals_add(
	    trap->confinement->refusals, REFUSAL_CONTAINED, "sending datagrams to unix:%s", name);
	return EACCES;
}

static enum listener
find_listener(const struct trap *trap, const struct attempt *attempt, uint64_t *cookie)
{
	struct listeners *listeners = sockets_of(trap)->listeners;

	if (attempt->file == -1)
		return listeners_find_abstract(listeners, attempt->to.local.sun_path,
		    name_length(&attempt->to), attempt->copy.type, cookie);
	enum listener listener = listeners_find_file(listeners, attempt->file);
	enum region region = reach_region(trap->confinement->reach, attempt->name);

	/* Files can share their numbers, as in two subvolumes; but no command made one out there.
	 */
	return listener == LISTENER_OWN && region != REGION_WORKSPACE && region != REGION_SCRATCH
	    ? LISTENER_FOREIGN
	    : listener;
}

/* A file stays its socket's, but an abstract name goes to whoever binds it next. */
static bool
has_changed_hands(const struct trap *trap, const struct attempt *attempt)
{
	uint64_t cookie = 0;

	return attempt->file == -1 && find_listener(trap, attempt, &cookie) == LISTENER_FOREIGN &&
	    cookie != attempt->cookie;
}

/* The listener is told the ids of whoever connects, so they are the caller's. */
static int
try_connect(const struct trap *trap, const struct attempt *attempt, bool may_wait)
{
	int fd = attempt->copy.fd, flags = fcntl(fd, F_GETFL), error = trap_adopt_ids(trap);

	if (error != 0)
		return error;
	if (!may_wait)
		fcntl(fd, F_SETFL, flags | O_NONBLOCK);
	trap_allow_forks();
	error = connect(fd, &attempt->to.inet.any, attempt->to.size) == 0 ? 0 : errno;
	trap_hold_forks();
	trap_restore_ids();
	if (!may_wait)
		fcntl(fd, F_SETFL, flags);
	if (error == 0 && has_changed_hands(trap, attempt)) {
		shutdown(fd, SHUT_RDWR);
		return ECONNREFUSED;
	}
	return error;
}

static bool
blocks(const struct attempt *attempt)
{
	return !(fcntl(attempt->copy.fd, F_GETFL) & O_NONBLOCK);
}

/* Frees the attempt. */
static void
finish(const struct trap *trap, struct attempt *attempt, int error)
{
	struct copies *copies = sockets_of(trap)->copies;

	if (error == 0)
		copies_forget(copies, attempt->copy.inode);
	/* An event loop closes it next, and the copy would keep it in that loop's epoll set. */
	else if (error != EAGAIN && !blocks(attempt))
		copies_give_up(copies, attempt->copy.inode);
	if (attempt->file != -1)
		close(attempt->file);
	socket_answer(trap, &attempt->copy, error);
	free(attempt);
}

static bool
is_still_wanted(void *trap)
{
	return caller_still_waits(trap);
}

/* For the verdict, or for room in the listener's queue. */
static void
wait_and_connect(const struct trap *trap, void *arg)
{
	struct attempt *attempt = arg;
	int error = EINTR;

	trap_allow_forks();
	bool is_allowed = !attempt->is_foreign ||
	    network_may_connect_unix(
		trap->confinement->network, attempt->name, is_still_wanted, (void *)trap);
	trap_hold_forks();
	double deadline = caller_deadline(attempt->copy.fd, SO_SNDTIMEO);

	while (error == EINTR && caller_still_waits(trap))
		if (!is_allowed)
			error = EACCES;
		else if (clock_steady_s() > deadline)
			error = EAGAIN;
		else if (has_changed_hands(trap, attempt))
			error = ECONNREFUSED;
		else
			error = try_connect(trap, attempt, true);
	finish(trap, attempt, error);
}

/* From here on, the path can be made to lead elsewhere to no effect. */
static int
pin_file(const struct trap *trap, struct attempt *attempt)
{
	struct sockaddr_un *address = &attempt->to.local;

	attempt->file = caller_open(trap, path_of(&attempt->to));
	if (attempt->file == -1)
		return errno;
	snprintf(address->sun_path, sizeof(address->sun_path), "/proc/self/fd/%d", attempt->file);
	attempt->to.size = sizeof(*address);
	return spell_file(attempt->file, attempt->name);
}

/* EAGAIN if it has to wait. */
static int
start(const struct trap *trap, struct attempt *attempt)
{
	int error = 0;

	if (path_of(&attempt->to)[0] == '\0')
		spell_abstract(&attempt->to, attempt->name);
	else if ((error = pin_file(trap, attempt)) != 0)
		return error;
	enum listener listener = find_listener(trap, attempt, &attempt->cookie);

	if (listener == LISTENER_OWN)
		return try_connect(trap, attempt, false);
	if (listener == LISTENER_NONE)
		return ECONNREFUSED;
	if (is_tried_in_passing(attempt->name))
		return ENOENT;
	if (strstr(attempt->name, SYSTEM_BUS) != NULL) {
		refusals_add(trap->confinement->refusals, REFUSAL_IN_PASSING,
		    "connecting to the system's D-Bus");
		return EACCES;
	}
	attempt->is_foreign = true;
	return EAGAIN;
}

void
unix_connect(const struct trap *trap, struct copy *copy, const struct given_address *to)
{
	int error = copy->type == SOCK_DGRAM ? unix_refuse_datagram(trap, to)
					     : given_address_check(to, AF_UNIX);

	if (error != 0 || (error = socket_revive(trap, copy)) != 0) {
		socket_answer(trap, copy, error);
		return;
	}
	if (sockets_of(trap)->account != NULL && text_equal(path_of(to), NSCD_SOCKET)) {
		socket_answer(trap, copy, socket_connect_to_keeper(trap, copy, &to->inet));
		return;
	}
	struct attempt *attempt = xmalloc(sizeof(*attempt));

	*attempt = (struct attempt){ *copy, *to, .file = -1 };
	error = start(trap, attempt);
	if (error != EAGAIN || !(attempt->is_foreign || blocks(attempt)) ||
	    !trap_defer(trap, wait_and_connect, attempt))
		finish(trap, attempt, error);
}
