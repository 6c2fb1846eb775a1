/*
 * The person's own account, where it comes from LDAP, SSSD or systemd-homed. Commands cannot reach
 * those, and ssh, Java and others fail for a user without a name. So they are answered as by nscd,
 * which the C library asks first: with that one account, and those in /etc/passwd.
 */
#ifndef AGENT_CONTAIN_LINUX_SOCKETS_ACCOUNT_H
#define AGENT_CONTAIN_LINUX_SOCKETS_ACCOUNT_H

#include <pwd.h>

#include "lib/buf.h"

#define NSCD_SOCKET "/var/run/nscd/socket"

struct account {
	struct passwd entry;
	char strings[KIB(4)];
};

/* NULL if /etc/passwd has it, or nothing does. Release it with free(). */
struct account *account_find(void);

/*
 * Any thread. False if the request is not whole yet. If the answer stays empty, the library goes on
 * as without nscd.
 */
bool account_answer(
    const struct account *own, const void *request, size_t length, struct buf *answer);

#endif
