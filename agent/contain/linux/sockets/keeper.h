/*
 * A workspace's thread for what no call prompts: it sweeps the copies, and answers the DNS queries
 * that commands write to a connected socket.
 */
#ifndef AGENT_CONTAIN_LINUX_SOCKETS_KEEPER_H
#define AGENT_CONTAIN_LINUX_SOCKETS_KEEPER_H

#include "agent/contain/linux/sockets/copies.h"
#include "agent/contain/network/network.h"

#define DNS_PORT 53
#define DNS_QUERY_MAX_BYTES 4096

struct keeper;

/* NULL if the agent has too many open files or threads. */
struct keeper *keeper_new(struct network *network, struct copies *copies);
void keeper_free(struct keeper *keeper);

/*
 * Any thread. A Unix socket that behaves as one of this type that is connected to a name server.
 * Returns -1 with errno set.
 */
int keeper_connect(struct keeper *keeper, int type);

#endif
