/* Which listening sockets are those of a workspace's contained commands. Any thread may ask. */
#ifndef AGENT_CONTAIN_LINUX_SOCKETS_LISTENERS_H
#define AGENT_CONTAIN_LINUX_SOCKETS_LISTENERS_H

#include "agent/contain/linux/sockets/diag.h"
#include "agent/contain/network/network.h"

#define LISTENERS_MAX 16384

struct listeners;

struct listeners *listeners_new(void) NEVER_NULL;
void listeners_free(struct listeners *listeners);

/* A contained command is about to listen on this socket. False if there are too many. */
bool listeners_add(struct listeners *listeners, ino_t inode);

/* Who would accept at an address. If several could, it is the workspace's only if all of them are.
 */
enum listener listeners_find_tcp(struct listeners *listeners, const struct sockaddr *address);

/* The same, quickly, for an address that was just found to be the workspace's; with its cookie. */
enum listener listeners_recheck_tcp(
    struct listeners *listeners, const union address *address, uint64_t *cookie);

/*
 * Who would accept on a Unix socket: at its file, which is open with O_PATH, or, for this type, at
 * an abstract name. `cookie` tells the latter from another that takes its name later.
 */
enum listener listeners_find_file(struct listeners *listeners, int file);
enum listener listeners_find_abstract(
    struct listeners *listeners, const char *name, size_t length, int type, uint64_t *cookie);

#endif
