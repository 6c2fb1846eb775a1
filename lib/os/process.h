/*
 * Child processes on an event loop, each the root of a tree that can be ended as a whole.
 *
 * A small keeper process stands between this one and each program. It adopts whatever the program
 * orphans (&, nohup, setsid, double forks), and ends all of it when told to or when this process
 * dies, even by SIGKILL. The program starts in a session of its own, with default signals, no
 * stray descriptor, and none of signalbox's secrets in its environment. Ignore SIGPIPE.
 */
#ifndef LIB_OS_PROCESS_H
#define LIB_OS_PROCESS_H

#include <sys/types.h>

#include "lib/os/process_options.h"

struct event_base;
struct process;

/* Returns once the program has been executed. One that does not exist is ERR_NOT_FOUND. */
struct process *process_start(
    struct event_base *base, const struct process_options *options, struct error *err);

/*
 * Whether `exited` has been called or is about to be. Ask when a deadline passes: if this process
 * was stopped meanwhile, its timers fire before it learns what happened in time.
 */
bool process_has_exited(const struct process *process);

/* Ends the tree: SIGHUP and SIGTERM, and SIGKILL 200 ms later. `exited` follows. */
void process_kill(struct process *process);

/* No callback follows. If `exited` has not been called yet, it also ends the tree. */
void process_free(struct process *process);

/* Ends every tree and waits for that, without callbacks. Call it before freeing the loop. */
void process_stop_all(void);

/* Queues input, which is dropped if the program has closed its end. Callers bound the queue. */
void process_write(struct process *process, const void *bytes, size_t length);
size_t process_unwritten(const struct process *process);
void process_discard_unwritten(struct process *process);

/* Closes a piped stdin once the queue has been written. */
void process_close_stdin(struct process *process);

/* While it is paused no output is read, so a program that writes much has to wait. */
void process_pause_output(struct process *process, bool paused);

/* Stops reading a pipe for good, so that the program's next write to it fails. */
void process_close_output(struct process *process, enum process_stream stream);

/* Whether the program, or something that it started, still has one of its outputs open. */
bool process_has_writers(const struct process *process);

/* Delivers now the output that has already been written. Its callback must not call this. */
void process_drain(struct process *process);

/* More than a PTY holds. If a program goes on writing to one, a drain ends about there. */
#define PROCESS_DRAIN_BYTES KIB(256)

/* The program; its keeper, from which all of the tree descends, or 0 once that is empty; the PTY's
 * master (borrowed). */
pid_t process_pid(const struct process *process);
pid_t process_keeper_pid(const struct process *process);
int process_pty(const struct process *process);

/* fork(), with all signals blocked in the child, where our handlers would wake this loop. */
pid_t process_fork(void);

#endif
