/*
 * A socket is noted by its inode, as that is all that /proc tells. Inodes come round again after
 * 2^32, so the table is compared with the kernel's now and then: an entry that has closed goes, and
 * the others are held to their cookies.
 */
#include "agent/contain/linux/sockets/listeners.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/un.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/os/file.h"

#define REVIEW_EVERY_S 30
#define REVIEW_AFTER_ADDED 1024

/* The listen() of the newest few may be yet to happen. */
#define NEWEST_SPARED 256
#define SPARED_FOR_S 10

struct entry {
	ino_t inode;
	uint64_t cookie; /* 0 until the first review */
	uint64_t serial;
	double added_at;
	bool seen;
};

struct listeners {
	pthread_mutex_t lock;
	struct entry *entries; /* in the order of their inodes */
	size_t count;
	uint64_t serial, reviewed_serial;
	double reviewed_at;
};

struct search {
	struct listeners *listeners;
	struct diag_socket wanted;
	bool own, foreign, bound;
	uint64_t cookie;
};

struct listeners *
listeners_new(void)
{
	struct listeners *listeners = xmalloc(sizeof(*listeners));

	*listeners = (struct listeners){ .lock = PTHREAD_MUTEX_INITIALIZER,
		.entries = xreallocarray(NULL, LISTENERS_MAX, sizeof(struct entry)),
		.reviewed_at = clock_steady_s() };
	return listeners;
}

void
listeners_free(struct listeners *listeners)
{
	free(listeners->entries);
	free(listeners);
}

/* Where an inode is, or belongs. */
static size_t
position(const struct listeners *listeners, ino_t inode)
{
	size_t low = 0, high = listeners->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (listeners->entries[middle].inode < inode)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct entry *
find(const struct listeners *listeners, const struct diag_socket *socket)
{
	size_t at = position(listeners, socket->inode);
	struct entry *entry = &listeners->entries[at];

	return at < listeners->count && entry->inode == socket->inode &&
		(entry->cookie == 0 || entry->cookie == socket->cookie)
	    ? entry
	    : NULL;
}

static void
mark_seen(const struct diag_socket *socket, void *listeners)
{
	struct entry *entry = find(listeners, socket);

	if (entry != NULL) {
		entry->cookie = socket->cookie;
		entry->seen = true;
	}
}

static void
review(struct listeners *listeners)
{
	double now = clock_steady_s();
	size_t kept = 0;

	/* Twice, since a long dump can pass over a socket when others close meanwhile. */
	for (int i = 0; i < 2 && listeners->count > 0; i++)
		if (diag_each_inet(AF_INET, IPPROTO_TCP, 0, mark_seen, listeners) == -1 ||
		    diag_each_unix(mark_seen, listeners) == -1)
			return;
	for (size_t i = 0; i < listeners->count; i++) {
		struct entry entry = listeners->entries[i];

		if (entry.seen ||
		    (listeners->serial - entry.serial < NEWEST_SPARED &&
			now - entry.added_at < SPARED_FOR_S)) {
			entry.seen = false;
			listeners->entries[kept++] = entry;
		}
	}
	listeners->count = kept;
	listeners->reviewed_at = now;
	listeners->reviewed_serial = listeners->serial;
}

static void
lock_reviewed(struct listeners *listeners)
{
	pthread_mutex_lock(&listeners->lock);
	if (clock_steady_s() - listeners->reviewed_at > REVIEW_EVERY_S ||
	    listeners->serial - listeners->reviewed_serial > REVIEW_AFTER_ADDED)
		review(listeners);
}

bool
listeners_add(struct listeners *listeners, ino_t inode)
{
	lock_reviewed(listeners);
	size_t at = position(listeners, inode);
	struct entry *entry = &listeners->entries[at];
	bool is_known = at < listeners->count && entry->inode == inode,
	     fits = is_known || listeners->count < LISTENERS_MAX;

	listeners->serial++;
	if (fits && !is_known)
		memmove(entry + 1, entry, (listeners->count++ - at) * sizeof(*entry));
	if (fits)
		*entry = (struct entry){ inode, 0, listeners->serial, clock_steady_s() };
	pthread_mutex_unlock(&listeners->lock);
	return fits;
}

static void
count_match(struct search *search, const struct diag_socket *socket)
{
	search->bound = true;
	if (!socket->listens)
		return;
	search->cookie = socket->cookie;
	lock_reviewed(search->listeners);
	if (find(search->listeners, socket) != NULL)
		search->own = true;
	else
		search->foreign = true;
	pthread_mutex_unlock(&search->listeners->lock);
}

static enum listener
conclude(const struct search *search, int status)
{
	if (status == -1 || search->foreign)
		return LISTENER_FOREIGN;
	return search->own ? LISTENER_OWN : LISTENER_NONE;
}

static void
match_tcp(const struct diag_socket *socket, void *arg)
{
	struct search *search = arg;
	const struct in6_addr *bound = &socket->address;
	bool wants_v4 = IN6_IS_ADDR_V4MAPPED(&search->wanted.address);

	if (IN6_ARE_ADDR_EQUAL(bound, &search->wanted.address) ||
	    (IN6_IS_ADDR_UNSPECIFIED(bound) && !(wants_v4 && socket->is_v6_only)) ||
	    (wants_v4 && IN6_IS_ADDR_V4MAPPED(bound) && bound->s6_addr32[3] == INADDR_ANY))
		count_match(search, socket);
}

enum listener
listeners_find_tcp(struct listeners *listeners, const struct sockaddr *address)
{
	struct destination to;

	destination_from_address(&to, address);
	struct search search = { listeners, { .address = address_as_v6(&to.address) } };
	int is_local = diag_is_local(&to.address);

	if (is_local != 1)
		return is_local == 0 ? LISTENER_ELSEWHERE : LISTENER_FOREIGN;
	if (to.port == 0)
		return LISTENER_NONE;
	return conclude(&search,
	    diag_each_inet(to.address.any.sa_family, IPPROTO_TCP, to.port, match_tcp, &search));
}

enum listener
listeners_recheck_tcp(struct listeners *listeners, const union address *address, uint64_t *cookie)
{
	struct search search = { listeners, { .address = address_as_v6(address) } };
	int status = diag_pick_listener(address, match_tcp, &search);

	*cookie = search.cookie;
	return conclude(&search, status);
}

static void
match_abstract(const struct diag_socket *socket, void *arg)
{
	struct search *search = arg;

	if (socket->type == search->wanted.type &&
	    socket->name_length == search->wanted.name_length &&
	    memcmp(socket->name, search->wanted.name, socket->name_length) == 0)
		count_match(search, socket);
}

enum listener
listeners_find_abstract(
    struct listeners *listeners, const char *name, size_t length, int type, uint64_t *cookie)
{
	struct search search = { listeners, { .type = type, .name = name, .name_length = length } };
	int status = diag_each_unix(match_abstract, &search);

	*cookie = search.cookie;
	return conclude(&search, status);
}

static void
match_file(const struct diag_socket *socket, void *arg)
{
	struct search *search = arg;

	if (socket->device == search->wanted.device && socket->file == search->wanted.file)
		count_match(search, socket);
}

/* On btrfs and overlayfs, stat() does not give the numbers by which the kernel knows a file. */
static bool
identify_by_mount(int file, struct diag_socket *out)
{
	char path[64], label[32];
	struct buf info = { 0 }, mounts = { 0 };
	struct error ignored;
	const char *line = NULL;

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", file);
	file_read(path, KIB(4), &info, &ignored);
	const char *mount = strstr(buf_text(&info), "\nmnt_id:"),
		   *inode = strstr(buf_text(&info), "\nino:");

	if (mount != NULL && inode != NULL) {
		snprintf(label, sizeof(label), "\n%lu ", strtoul(strchr(mount, ':') + 1, NULL, 10));
		buf_putc(&mounts, '\n');
		file_read("/proc/self/mountinfo", MIB(16), &mounts, &ignored);
		line = strstr(buf_text(&mounts), label);
	}
	if (line != NULL) {
		/* The line goes on with its parent's id, and MAJOR:MINOR. */
		char *end;

		(void)strtoul(line + strlen(label), &end, 10);
		unsigned major_number = (unsigned)strtoul(end, &end, 10);
		out->device = makedev(major_number, (unsigned)strtoul(end + 1, NULL, 10));
		out->file = (uint32_t)strtoull(strchr(inode, ':') + 1, NULL, 10);
	}
	buf_free(&info);
	buf_free(&mounts);
	return line != NULL;
}

/*
 * Whether a file is only left over. Its socket may be in another network namespace, as Docker's is
 * from inside a container. A datagram socket finds that out, and the listener hears nothing of it.
 */
static bool
is_left_over(int file)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int probe = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (probe == -1)
		return false;
	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", file);
	bool is_refused = connect(probe, (struct sockaddr *)&address, sizeof(address)) == -1 &&
	    errno == ECONNREFUSED;

	close(probe);
	return is_refused;
}

enum listener
listeners_find_file(struct listeners *listeners, int file)
{
	struct stat about;

	if (fstat(file, &about) == -1 || !S_ISSOCK(about.st_mode))
		return LISTENER_NONE;
	struct search search = { listeners,
		{ .device = about.st_dev, .file = (uint32_t)about.st_ino } };
	int status = diag_each_unix(match_file, &search);

	if (status == 0 && !search.bound && identify_by_mount(file, &search.wanted))
		status = diag_each_unix(match_file, &search);
	if (!search.bound || search.foreign)
		return is_left_over(file) ? LISTENER_NONE : LISTENER_FOREIGN;
	return conclude(&search, status);
}
