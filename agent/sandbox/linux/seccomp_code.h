/* A filter from libseccomp, compiled once. seccomp_load() would compile it again for each command.
 */
#ifndef AGENT_SANDBOX_LINUX_SECCOMP_CODE_H
#define AGENT_SANDBOX_LINUX_SECCOMP_CODE_H

#include <linux/filter.h>
#include <seccomp.h>

struct seccomp_code {
	struct sock_filter instructions[BPF_MAXINSNS];
	unsigned short length;
};

/* Returns 0 or a negative errno value, as libseccomp does. */
int seccomp_code_export(struct seccomp_code *code, scmp_filter_ctx context);

/* In a child, under no_new_privs, with further `flags`. Returns its listener, or -1 and errno. */
int seccomp_code_install(const struct seccomp_code *code, unsigned flags);

#endif
