/*
 * A workspace's thread for what no call prompts: it sweeps the copies, and answers the queries that
 * commands write to a connected socket.
 */
#ifndef AGENT_CONTAIN_LINUX_SOCKETS_KEEPER_H
#define AGENT_CONTAIN_LINUX_SOCKETS_KEEPER_H

#include "agent/contain/linux/sockets/account.h"
#include "agent/contain/linux/sockets/copies.h"
#include "agent/contain/network/network.h"

#define DNS_PORT 53
#define DNS_QUERY_MAX_BYTES 4096

enum service {
	SERVICE_DNS_OVER_UDP,
	SERVICE_DNS_OVER_TCP,
	SERVICE_NSCD, /* only with an account */
};

struct keeper;

/* `account` may be NULL. Returns NULL if the agent has too many open files or threads. */
struct keeper *keeper_new(
    struct network *network, struct copies *copies, const struct account *account);
void keeper_free(struct keeper *keeper);

/* Any thread. A Unix socket that behaves as if connected to a service; or -1 with errno set. */
int keeper_connect(struct keeper *keeper, enum service service);

#endif
