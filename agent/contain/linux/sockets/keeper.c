#include "agent/contain/linux/sockets/keeper.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/queue.h>
#include <unistd.h>

#include "agent/contain/linux/trap/trap.h"

#define MAX_CLIENTS 1024
#define QUEUE_BYTES MIB(1) /* the system may allow less */

/* Over TCP, each message follows its length. */
#define LENGTH_BYTES 2

struct client {
	LIST_ENTRY(client) link;
	int fd;
	enum service service;
	size_t filled;
	unsigned char input[LENGTH_BYTES + DNS_QUERY_MAX_BYTES];
};

struct keeper {
	struct network *network;
	struct copies *copies;
	const struct account *account;
	int events, stop;
	pthread_t thread;
	sem_t started;
	bool runs;

	pthread_mutex_t lock;
	LIST_HEAD(, client) clients;
	size_t client_count;
};

static void
client_free(struct keeper *keeper, struct client *client)
{
	pthread_mutex_lock(&keeper->lock);
	LIST_REMOVE(client, link);
	keeper->client_count--;
	pthread_mutex_unlock(&keeper->lock);
	/* A child that is being started may still have it open. */
	epoll_ctl(keeper->events, EPOLL_CTL_DEL, client->fd, NULL);
	close(client->fd);
	free(client);
}

/* Whoever does not read its answers loses them. */
static void
answer(const struct keeper *keeper, const struct client *client, const void *query, size_t length)
{
	unsigned char framed[LENGTH_BYTES + NETWORK_DNS_MAX_BYTES];
	size_t size = network_answer_dns(keeper->network, query, length, framed + LENGTH_BYTES),
	       skipped = client->service == SERVICE_DNS_OVER_TCP ? 0 : LENGTH_BYTES;

	framed[0] = (unsigned char)(size >> 8);
	framed[1] = (unsigned char)size;
	if (size > 0)
		send(client->fd, framed + skipped, LENGTH_BYTES + size - skipped,
		    MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* False once it has had its one answer. */
static bool
serve_nscd(const struct keeper *keeper, const struct client *client)
{
	struct buf reply = { 0 };
	bool is_whole = account_answer(keeper->account, client->input, client->filled, &reply);

	send(client->fd, buf_text(&reply), reply.length, MSG_DONTWAIT | MSG_NOSIGNAL);
	buf_free(&reply);
	return !is_whole;
}

/* False once the client has gone or is done, or has filled the buffer with part of a query. */
static bool
serve_client(const struct keeper *keeper, struct client *client)
{
	unsigned char *input = client->input;
	ssize_t got = recv(client->fd, input + client->filled,
	    sizeof(client->input) - client->filled, MSG_DONTWAIT);

	if (got <= 0)
		return got == -1 && errno == EAGAIN;
	if (client->service == SERVICE_DNS_OVER_UDP) {
		answer(keeper, client, input, (size_t)got);
		return true;
	}
	client->filled += (size_t)got;
	if (client->service == SERVICE_NSCD)
		return serve_nscd(keeper, client);
	while (client->filled >= LENGTH_BYTES) {
		size_t length = (size_t)input[0] << 8 | input[1];

		if (client->filled < LENGTH_BYTES + length)
			break;
		answer(keeper, client, input + LENGTH_BYTES, length);
		client->filled -= LENGTH_BYTES + length;
		memmove(input, input + LENGTH_BYTES + length, client->filled);
	}
	return client->filled < sizeof(client->input);
}

static void *
serve(void *arg)
{
	struct keeper *keeper = arg;
	struct epoll_event event;

	sem_post(&keeper->started);
	for (;;) {
		if (epoll_wait(keeper->events, &event, 1, -1) != 1)
			continue;
		if (event.data.ptr == keeper)
			return NULL;
		trap_hold_forks();
		if (event.data.ptr == keeper->copies)
			copies_sweep(keeper->copies);
		else if (!serve_client(keeper, event.data.ptr))
			client_free(keeper, event.data.ptr);
		trap_allow_forks();
	}
}

static bool
watch(const struct keeper *keeper, int fd, void *subject)
{
	return epoll_ctl(keeper->events, EPOLL_CTL_ADD, fd,
		   &(struct epoll_event){ EPOLLIN, { .ptr = subject } }) == 0;
}

static bool
has_room(struct keeper *keeper)
{
	pthread_mutex_lock(&keeper->lock);
	bool room = keeper->client_count < MAX_CLIENTS;
	pthread_mutex_unlock(&keeper->lock);
	return room;
}

int
keeper_connect(struct keeper *keeper, enum service service)
{
	int type = service == SERVICE_DNS_OVER_UDP ? SOCK_SEQPACKET : SOCK_STREAM, ends[2];

	/* A pair of datagram sockets could send to any other, and would not tell of its end. */
	if (!has_room(keeper) || socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends) == -1) {
		errno = ENOBUFS;
		return -1;
	}
	/* A resolver may send hundreds of queries before it reads an answer. */
	for (size_t i = 0; i < COUNT_OF(ends); i++)
		setsockopt(ends[i], SOL_SOCKET, SO_SNDBUF, &(int){ QUEUE_BYTES }, sizeof(int));
	struct client *client = xmalloc(sizeof(*client));

	*client = (struct client){ .fd = ends[0], .service = service };
	pthread_mutex_lock(&keeper->lock);
	LIST_INSERT_HEAD(&keeper->clients, client, link);
	keeper->client_count++;
	pthread_mutex_unlock(&keeper->lock);
	if (watch(keeper, client->fd, client))
		return ends[1];
	client_free(keeper, client);
	close(ends[1]);
	errno = ENOBUFS;
	return -1;
}

struct keeper *
keeper_new(struct network *network, struct copies *copies, const struct account *account)
{
	struct keeper *keeper = xmalloc(sizeof(*keeper));
	pthread_attr_t attributes;
	sigset_t all;

	*keeper = (struct keeper){ network, copies, account, epoll_create1(EPOLL_CLOEXEC),
		eventfd(0, EFD_CLOEXEC), .lock = PTHREAD_MUTEX_INITIALIZER };
	sem_init(&keeper->started, 0, 0);
	sigfillset(&all);
	pthread_attr_init(&attributes);
	pthread_attr_setsigmask_np(&attributes, &all);
	keeper->runs = watch(keeper, keeper->stop, keeper) &&
	    watch(keeper, copies_timer(copies), copies) &&
	    pthread_create(&keeper->thread, &attributes, serve, keeper) == 0;
	pthread_attr_destroy(&attributes);
	if (!keeper->runs) {
		keeper_free(keeper);
		return NULL;
	}
	/* A thread's start takes locks that a forked child must not find taken. */
	while (sem_wait(&keeper->started) == -1)
		continue;
	return keeper;
}

void
keeper_free(struct keeper *keeper)
{
	if (keeper == NULL)
		return;
	if (keeper->runs) {
		eventfd_write(keeper->stop, 1);
		pthread_join(keeper->thread, NULL);
	}
	for (struct client *next, *it = LIST_FIRST(&keeper->clients); it != NULL; it = next) {
		next = LIST_NEXT(it, link);
		client_free(keeper, it);
	}
	close(keeper->events);
	close(keeper->stop);
	free(keeper);
}
