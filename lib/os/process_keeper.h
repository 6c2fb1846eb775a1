/* The forked side of lib/os/process.c: the keeper, and the program up to its exec. */
#ifndef LIB_OS_PROCESS_KEEPER_H
#define LIB_OS_PROCESS_KEEPER_H

#include "lib/os/process_options.h"

#define KEEPER_GIVE_UP_S 3 /* on what SIGKILL does not end, such as another user's process */

struct keeper_descriptors {
	int standard[3];
	/* Gets a struct error if the program cannot be started, and is closed either way. */
	int failure;
	/*
	 * A socket. The keeper sends two ints, the program's pid and later its exit code, and exits
	 * when the tree is empty. The end of its input tells it to end the tree.
	 */
	int channel;
};

/* Whether a NAME=VALUE is signalbox's own, which no program inherits. */
bool keeper_withholds(const char *entry);

/* Gives this process the environment that a program gets for that process_options.env. */
void keeper_set_environment(const char *const *changes);

/* Fills `err` with why, by errno, the program could not be started, and returns -1. */
int keeper_fail_start(const struct process_options *options, struct error *err);

/* Call it in a new child, with all signals blocked. */
_Noreturn void keeper_run(
    const struct process_options *options, const struct keeper_descriptors *fds);

#endif
