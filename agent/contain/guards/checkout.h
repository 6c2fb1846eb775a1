/*
 * What one process does to the tree in one of git's operations. git only warns of a file that
 * it cannot change, and goes on; so what it removes is kept in the git directory until it is done,
 * and all can be put back.
 */
#ifndef AGENT_CONTAIN_GUARDS_CHECKOUT_H
#define AGENT_CONTAIN_GUARDS_CHECKOUT_H

#include "agent/contain/guards/guards.h"

/* Of the paths that it has changed, together. */
#define CHECKOUT_MAX_BYTES MIB(64)

struct checkout;

/* The git directory is the first `length` bytes of `path`. Nothing is touched yet. */
struct checkout *checkout_new(const char *path, size_t length) NEVER_NULL;

/* Notes a change that is about to be made, or makes a removal. It fails with ENOSPC when full. */
enum guard_verdict checkout_record(struct checkout *checkout, const struct change *change);

/* Takes back all that was recorded. Returns whether nothing was in the way. */
bool checkout_undo(struct checkout *checkout, const struct reach *reach);

/* Deletes what was kept aside, and starts afresh. It may take long. */
void checkout_finish(struct checkout *checkout);

/* What is still kept aside stays there, until another checkout finds it a week old. */
void checkout_free(struct checkout *checkout);

#endif
