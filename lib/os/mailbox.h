/* Lets other threads have a function run on the loop, in the order in which they ask. */
#ifndef LIB_OS_MAILBOX_H
#define LIB_OS_MAILBOX_H

struct event_base;
struct mailbox;

/* NULL if there are no descriptors left. */
struct mailbox *mailbox_new(struct event_base *base);

/* Once no thread posts any more. It first runs what is left. Harmless on NULL. */
void mailbox_free(struct mailbox *mailbox);

/* From any thread. Callers bound how much they post. */
void mailbox_post(struct mailbox *mailbox, void (*run)(void *arg), void *arg);

#endif
