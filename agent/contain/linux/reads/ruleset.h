/*
 * The Landlock rules beneath the supervisor. They grant reading where the reach opens a whole tree,
 * and the harmless devices; the supervisor opens what else may be read. Of writing they grant only
 * making sockets, wherever the reach lets a command write: the supervisor does the rest, so a call
 * that it hands back changes no file. Where the kernel can, they also deny TCP and UDP, Unix
 * sockets outside, and signals.
 *
 * A tree with something closed below it is split: the entries that it has at the start are granted
 * one by one. Only the kernel can open a program to run it, so a newer entry can be read but not
 * run.
 */
#ifndef AGENT_CONTAIN_LINUX_READS_RULESET_H
#define AGENT_CONTAIN_LINUX_READS_RULESET_H

#include "agent/contain/reach/reach.h"

/* Confines this process, and sets no_new_privs. Returns -1 with errno set. */
int ruleset_enforce(const struct reach *reach);

/* Whether a file that the reach opens is, or lies in, an entry that was made after the rules. */
bool ruleset_predates(const struct reach *reach, const char *path);

#endif
