/*
 * The supervisor's copies of the sockets that it made for a workspace's commands, by which it can
 * bind and connect them. Any thread may use the table.
 *
 * A copy keeps its socket open, and nothing tells when the command closes it. So one that holds a
 * port, a name or a connection is watched, and given up once the descriptor on which it was last
 * used is gone. The others go when room is needed, or their command ends. The entry of a copy that
 * was given up stays for longer, with what it takes to make such a socket again.
 *
 * When a listener's queue is full, the kernel tries again for minutes, and whoever has the port by
 * then gets the connection. So such a one is ended as soon as its listener has gone, or its copy.
 */
#ifndef AGENT_CONTAIN_LINUX_SOCKETS_COPIES_H
#define AGENT_CONTAIN_LINUX_SOCKETS_COPIES_H

#include <stdint.h>
#include <sys/time.h>
#include <sys/types.h>

#include "agent/contain/network/destination.h"
#include "lib/alloc.h"

#define COPY_OPTION_COUNT 13

enum stage {
	STAGE_NEW,
	STAGE_BOUND,
	STAGE_CONNECTING,
	STAGE_CONNECTED, /* the command was told EINPROGRESS, and may ask again; `fd` is -1 */
	STAGE_STAND_IN,  /* a Unix socket to the keeper has taken its place */
};

struct copy {
	ino_t inode;
	int fd;           /* -1 once it was given up */
	int family, type; /* as the command asked for them, without flags */
	enum stage stage;

	/* Whose it is, and the descriptor on which it was last used. */
	const void *command;
	pid_t thread;
	int number;

	/* While it connects to the workspace's own: the address, and its listener's cookie; or 0.
	 */
	union address peer;
	uint64_t listener;

	union address name_server; /* from which answers seem to come; or AF_UNSPEC */
	union address local;       /* of a stand-in, and of one that was given up */
	struct timeval options[COPY_OPTION_COUNT]; /* of the latter; no option is larger */
};

struct copies;

/* NULL if the agent has too many open files. */
struct copies *copies_new(void);
void copies_free(struct copies *copies);

/* Adds or replaces an entry, with a descriptor of its own. Returns 0 or an errno value. */
int copies_put(struct copies *copies, const struct copy *copy);

/* For a new one, once its number is known. */
void copies_set_number(struct copies *copies, ino_t inode, int number);

/* Returns 0, ENOENT or another errno value. Close the result with copy_close(). */
int copies_get(struct copies *copies, ino_t inode, struct copy *out);
void copy_close(struct copy *copy);

void copies_give_up(struct copies *copies, ino_t inode);
void copies_give_up_all_of(struct copies *copies, const void *command);
void copies_forget(struct copies *copies, ino_t inode);

/* Looks over the watched ones. Call it also when the timer is readable. */
void copies_sweep(struct copies *copies);
int copies_timer(const struct copies *copies);

/* Gives a new socket the options and the address of one that was given up. Returns 0 or -1. */
int copy_restore(const struct copy *old, int socket);

/* TCP_ESTABLISHED and so on. */
int copy_tcp_state(const struct copy *copy);

#endif
