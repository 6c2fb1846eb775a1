/*
 * Lets confined programs open PTYs of their own, while all others stay closed to them.
 *
 * Landlock can grant all of /dev/pts or the terminals that exist now, but not "those that this
 * program will make". So openpty() is refused the other end of its new PTY. A seccomp filter
 * hands that one request (TIOCGPTPEER) to the agent, which opens it for whoever holds the master.
 */
#ifndef AGENT_SANDBOX_LINUX_PTY_BROKER_H
#define AGENT_SANDBOX_LINUX_PTY_BROKER_H

struct event_base;
struct pty_broker;
struct seccomp_notif;

/* NULL if the system has no such filters, or there are no descriptors left. */
struct pty_broker *pty_broker_new(struct event_base *base);
void pty_broker_free(struct pty_broker *broker);

/* In a child, under no_new_privs. Where the system refuses, the program just cannot make PTYs. */
void pty_broker_join(const struct pty_broker *broker);

/* Answers that request, for a process whose one listener belongs to another filter. */
void pty_broker_answer(int listener, const struct seccomp_notif *request);

#endif
