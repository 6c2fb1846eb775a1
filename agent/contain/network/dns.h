/*
 * Answers a contained command's DNS queries without asking anyone. Each name gets a stand-in
 * address from 198.18.0.0/15, by which a connection is later known to mean that name. Any thread
 * may call.
 */
#ifndef AGENT_CONTAIN_NETWORK_DNS_H
#define AGENT_CONTAIN_NETWORK_DNS_H

#include "agent/contain/network/destination.h"
#include "lib/alloc.h"

#define DNS_ANSWER_MAX_BYTES 512

/* Past this many, the oldest name's stand-in no longer means it. */
#define DNS_MAX_NAMES 4096

struct dns;

struct dns *dns_new(void) NEVER_NULL;
void dns_free(struct dns *dns);

/* Returns the answer's length, or 0 if that is no query. */
size_t dns_answer(struct dns *dns, const void *query, size_t length, void *answer);

/* If its address is a stand-in, makes `destination` that name's and returns true. */
bool dns_restore_name(struct dns *dns, struct destination *destination);

#endif
