#include "lib/os/mailbox.h"

#include <event2/event.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/queue.h>
#include <unistd.h>

#include "lib/alloc.h"

struct letter {
	STAILQ_ENTRY(letter) link;
	void (*run)(void *arg);
	void *arg;
};

struct mailbox {
	pthread_mutex_t lock;
	STAILQ_HEAD(, letter) letters;
	int pipe[2];
	struct event *arrival;
};

static bool
deliver_one(struct mailbox *mailbox)
{
	pthread_mutex_lock(&mailbox->lock);
	struct letter *letter = STAILQ_FIRST(&mailbox->letters);
	if (letter != NULL)
		STAILQ_REMOVE_HEAD(&mailbox->letters, link);
	pthread_mutex_unlock(&mailbox->lock);
	if (letter == NULL)
		return false;
	letter->run(letter->arg);
	free(letter);
	return true;
}

static void
on_arrival(evutil_socket_t fd, short what UNUSED, void *mailbox)
{
	char wakeups[256];

	if (read(fd, wakeups, sizeof(wakeups)) > 0)
		while (deliver_one(mailbox))
			continue;
}

struct mailbox *
mailbox_new(struct event_base *base)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) == -1)
		return NULL;
	struct mailbox *mailbox = xmalloc(sizeof(*mailbox));
	*mailbox =
	    (struct mailbox){ .lock = PTHREAD_MUTEX_INITIALIZER, .pipe = { ends[0], ends[1] } };
	STAILQ_INIT(&mailbox->letters);
	mailbox->arrival =
	    xcheck(event_new(base, ends[0], EV_READ | EV_PERSIST, on_arrival, mailbox));
	event_add(mailbox->arrival, NULL);
	return mailbox;
}

void
mailbox_free(struct mailbox *mailbox)
{
	if (mailbox == NULL)
		return;
	while (deliver_one(mailbox))
		continue;
	event_free(mailbox->arrival);
	close(mailbox->pipe[0]);
	close(mailbox->pipe[1]);
	free(mailbox);
}

void
mailbox_post(struct mailbox *mailbox, void (*run)(void *arg), void *arg)
{
	struct letter *letter = xmalloc(sizeof(*letter));

	*letter = (struct letter){ .run = run, .arg = arg };
	pthread_mutex_lock(&mailbox->lock);
	STAILQ_INSERT_TAIL(&mailbox->letters, letter, link);
	pthread_mutex_unlock(&mailbox->lock);
	/* If the pipe is full, the loop wakes anyway. */
	(void)!write(mailbox->pipe[1], "", 1);
}
