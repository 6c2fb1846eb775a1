#include "agent/contain/linux/sockets/copies.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "agent/contain/linux/sockets/caller.h"
#include "agent/contain/linux/sockets/diag.h"

/* Of the agent's descriptors, copies take at most this share, and this many; or twice that
 * with those that are connecting. */
#define SHARE_OF_DESCRIPTORS 4
#define MAX_OPEN 1024
#define MAX_CLOSED 8192
#define BUCKETS 1024

/* How many of the oldest are looked at for one that its command has closed. */
#define EVICTION_TRIES 8

/* Looking for a free port closes it at once, so the first look comes soon. */
#define FIRST_SWEEP_MS 1
#define SLOWEST_SWEEP_MS 256
#define SLOWEST_WHILE_CONNECTING_MS 4

static const struct {
	int level, name;
} options[COPY_OPTION_COUNT] = { { SOL_SOCKET, SO_REUSEADDR }, { SOL_SOCKET, SO_REUSEPORT },
	{ SOL_SOCKET, SO_KEEPALIVE }, { SOL_SOCKET, SO_LINGER }, { SOL_SOCKET, SO_RCVTIMEO },
	{ SOL_SOCKET, SO_SNDTIMEO }, { SOL_SOCKET, SO_PASSCRED }, { SOL_SOCKET, SO_BROADCAST },
	{ IPPROTO_IPV6, IPV6_V6ONLY }, { IPPROTO_TCP, TCP_NODELAY }, { IPPROTO_TCP, TCP_KEEPIDLE },
	{ IPPROTO_TCP, TCP_KEEPINTVL }, { IPPROTO_TCP, TCP_KEEPCNT } };

struct entry {
	LIST_ENTRY(entry) in_bucket;
	TAILQ_ENTRY(entry) by_age;
	struct copy copy;
};

struct queue {
	TAILQ_HEAD(, entry) entries;
	size_t count;
};

struct copies {
	pthread_mutex_t lock;
	LIST_HEAD(, entry) buckets[BUCKETS];
	struct queue open, connecting, closed;
	size_t max_open;
	int timer;
	long sweep_ms;
};

static struct queue *
queue_of(struct copies *copies, const struct entry *entry)
{
	if (entry->copy.fd == -1)
		return &copies->closed;
	return entry->copy.stage == STAGE_CONNECTING ? &copies->connecting : &copies->open;
}

static void
dequeue(struct copies *copies, struct entry *entry)
{
	struct queue *queue = queue_of(copies, entry);

	TAILQ_REMOVE(&queue->entries, entry, by_age);
	queue->count--;
}

static void
end_if_pending(const struct copy *copy)
{
	if (copy->stage == STAGE_CONNECTING && copy->listener != 0 &&
	    copy_tcp_state(copy) == TCP_SYN_SENT)
		shutdown(copy->fd, SHUT_RDWR);
}

static void
discard(struct copies *copies, struct entry *entry)
{
	if (entry == NULL)
		return;
	dequeue(copies, entry);
	LIST_REMOVE(entry, in_bucket);
	end_if_pending(&entry->copy);
	copy_close(&entry->copy);
	free(entry);
}

static void
enqueue(struct copies *copies, struct entry *entry)
{
	struct queue *queue = queue_of(copies, entry);

	if (queue == &copies->closed && queue->count == MAX_CLOSED)
		discard(copies, TAILQ_FIRST(&queue->entries));
	TAILQ_INSERT_TAIL(&queue->entries, entry, by_age);
	queue->count++;
}

static struct entry *
find(struct copies *copies, ino_t inode)
{
	struct entry *entry;

	LIST_FOREACH(entry, &copies->buckets[inode % BUCKETS], in_bucket)
		if (entry->copy.inode == inode)
			break;
	return entry;
}

static void
remember(struct copy *copy)
{
	for (size_t i = 0; i < COUNT_OF(options); i++)
		getsockopt(copy->fd, options[i].level, options[i].name, &copy->options[i],
		    &(socklen_t){ sizeof(copy->options[i]) });
	copy->local = (union address){ 0 };
	if (copy->stage != STAGE_BOUND || copy->family == AF_UNIX)
		return;
	getsockname(copy->fd, &copy->local.any, &(socklen_t){ sizeof(copy->local) });
	/* If it lives on, it will still hold the port when the one in its place is bound. */
	setsockopt(copy->fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
}

int
copy_restore(const struct copy *old, int socket)
{
	/* The first of the options is put back last. */
	setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	for (size_t i = 1; i < COUNT_OF(options); i++)
		setsockopt(socket, options[i].level, options[i].name, &old->options[i],
		    sizeof(old->options[i]));
	if (old->stage == STAGE_BOUND && old->family != AF_UNIX &&
	    bind(socket, &old->local.any, address_size(&old->local.any)) == -1)
		return -1;
	setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &old->options[0], sizeof(int));
	return 0;
}

int
copy_tcp_state(const struct copy *copy)
{
	struct tcp_info info = { .tcpi_state = TCP_CLOSE };

	getsockopt(copy->fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){ sizeof(info) });
	return info.tcpi_state;
}

static void
give_up(struct copies *copies, struct entry *entry)
{
	struct copy *copy = &entry->copy;

	dequeue(copies, entry);
	end_if_pending(copy);
	if (copy->stage == STAGE_CONNECTING)
		copy->stage = copy_tcp_state(copy) == TCP_CLOSE ? STAGE_NEW : STAGE_CONNECTED;
	remember(copy);
	copy_close(copy);
	enqueue(copies, entry);
}

static bool
is_in_use(const struct copy *copy)
{
	return caller_socket(copy->thread, copy->number) == copy->inode;
}

static void
make_room(struct copies *copies)
{
	struct entry *oldest = TAILQ_FIRST(&copies->open.entries);

	if (oldest == NULL) {
		give_up(copies, TAILQ_FIRST(&copies->connecting.entries));
		return;
	}
	for (int i = 1; i < EVICTION_TRIES && is_in_use(&oldest->copy); i++) {
		dequeue(copies, oldest);
		enqueue(copies, oldest);
		oldest = TAILQ_FIRST(&copies->open.entries);
	}
	give_up(copies, oldest);
}

/* 0 stops it. Either way it is not readable until then. */
static void
set_timer(struct copies *copies, long ms)
{
	copies->sweep_ms = ms;
	timerfd_settime(
	    copies->timer, 0, &(struct itimerspec){ .it_value.tv_nsec = ms * 1000000L }, NULL);
}

int
copies_put(struct copies *copies, const struct copy *copy)
{
	int fd = copy->fd == -1 ? -1 : fcntl(copy->fd, F_DUPFD_CLOEXEC, 0);

	if (fd == -1 && copy->fd != -1)
		return ENFILE;
	struct entry *entry = xmalloc(sizeof(*entry));

	entry->copy = *copy;
	entry->copy.fd = fd;
	pthread_mutex_lock(&copies->lock);
	discard(copies, find(copies, copy->inode));
	if (fd != -1 &&
	    (copies->open.count >= copies->max_open ||
		copies->open.count + copies->connecting.count >= 2 * copies->max_open))
		make_room(copies);
	LIST_INSERT_HEAD(&copies->buckets[copy->inode % BUCKETS], entry, in_bucket);
	enqueue(copies, entry);
	if (fd != -1 && copy->stage != STAGE_NEW && copies->sweep_ms != FIRST_SWEEP_MS)
		set_timer(copies, FIRST_SWEEP_MS);
	pthread_mutex_unlock(&copies->lock);
	return 0;
}

void
copies_set_number(struct copies *copies, ino_t inode, int number)
{
	pthread_mutex_lock(&copies->lock);
	struct entry *entry = find(copies, inode);
	if (entry != NULL && entry->copy.stage == STAGE_NEW)
		entry->copy.number = number;
	pthread_mutex_unlock(&copies->lock);
}

int
copies_get(struct copies *copies, ino_t inode, struct copy *out)
{
	int error = ENOENT;

	out->fd = -1;
	pthread_mutex_lock(&copies->lock);
	const struct entry *entry = find(copies, inode);
	if (entry != NULL) {
		*out = entry->copy;
		error = out->fd != -1 && (out->fd = fcntl(out->fd, F_DUPFD_CLOEXEC, 0)) == -1
		    ? ENFILE
		    : 0;
	}
	pthread_mutex_unlock(&copies->lock);
	return error;
}

void
copy_close(struct copy *copy)
{
	if (copy->fd != -1)
		close(copy->fd);
	copy->fd = -1;
}

void
copies_give_up(struct copies *copies, ino_t inode)
{
	pthread_mutex_lock(&copies->lock);
	struct entry *entry = find(copies, inode);
	if (entry != NULL && entry->copy.fd != -1)
		give_up(copies, entry);
	pthread_mutex_unlock(&copies->lock);
}

void
copies_give_up_all_of(struct copies *copies, const void *command)
{
	pthread_mutex_lock(&copies->lock);
	for (struct entry *next, *it = TAILQ_FIRST(&copies->open.entries); it != NULL; it = next) {
		next = TAILQ_NEXT(it, by_age);
		if (it->copy.command == command)
			give_up(copies, it);
	}
	pthread_mutex_unlock(&copies->lock);
}

void
copies_forget(struct copies *copies, ino_t inode)
{
	pthread_mutex_lock(&copies->lock);
	discard(copies, find(copies, inode));
	pthread_mutex_unlock(&copies->lock);
}

static void
take_cookie(const struct diag_socket *listener, void *cookie)
{
	*(uint64_t *)cookie = listener->cookie;
}

static void
sweep_connecting(struct copies *copies)
{
	/* They mostly wait for one listener, which is then looked for once. */
	uint64_t expected = 0, found = 0;

	for (struct entry *next, *it = TAILQ_FIRST(&copies->connecting.entries); it != NULL;
	     it = next) {
		const struct copy *copy = &it->copy;

		next = TAILQ_NEXT(it, by_age);
		if (copy->listener != expected) {
			expected = copy->listener;
			found = 0;
			if (expected != 0)
				diag_pick_listener(&copy->peer, take_cookie, &found);
		}
		/* It may have reached the newcomer already. */
		if (found != expected && found != 0)
			shutdown(copy->fd, SHUT_RDWR);
		if (found != expected || copy_tcp_state(copy) != TCP_SYN_SENT || !is_in_use(copy))
			give_up(copies, it);
	}
}

void
copies_sweep(struct copies *copies)
{
	long slowest_ms = 0;

	pthread_mutex_lock(&copies->lock);
	for (struct entry *next, *it = TAILQ_FIRST(&copies->open.entries); it != NULL; it = next) {
		next = TAILQ_NEXT(it, by_age);
		if (it->copy.stage == STAGE_NEW)
			continue;
		if (is_in_use(&it->copy))
			slowest_ms = SLOWEST_SWEEP_MS;
		else
			give_up(copies, it);
	}
	sweep_connecting(copies);
	if (copies->connecting.count > 0)
		slowest_ms = SLOWEST_WHILE_CONNECTING_MS;
	set_timer(copies, MIN(copies->sweep_ms * 2, slowest_ms));
	pthread_mutex_unlock(&copies->lock);
}

int
copies_timer(const struct copies *copies)
{
	return copies->timer;
}

struct copies *
copies_new(void)
{
	struct rlimit limit;
	int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);

	if (timer == -1)
		return NULL;
	struct copies *copies = xmalloc(sizeof(*copies));

	*copies =
	    (struct copies){ PTHREAD_MUTEX_INITIALIZER, .max_open = MAX_OPEN, .timer = timer };
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
	    limit.rlim_cur / SHARE_OF_DESCRIPTORS < copies->max_open)
		copies->max_open = limit.rlim_cur / SHARE_OF_DESCRIPTORS;
	TAILQ_INIT(&copies->open.entries);
	TAILQ_INIT(&copies->connecting.entries);
	TAILQ_INIT(&copies->closed.entries);
	return copies;
}

void
copies_free(struct copies *copies)
{
	if (copies == NULL)
		return;
	for (size_t i = 0; i < BUCKETS; i++)
		for (struct entry *next, *it = LIST_FIRST(&copies->buckets[i]); it != NULL;
		     it = next) {
			next = LIST_NEXT(it, in_bucket);
			discard(copies, it);
		}
	close(copies->timer);
	free(copies);
}
