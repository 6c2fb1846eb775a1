/*
 * pnpm records its store in node_modules, and starts afresh, or refuses, when it has another one.
 * So that the person and contained commands can share node_modules, the record names the person's
 * store, and contained commands are shown their own.
 */
#ifndef AGENT_CONTAIN_REACH_PNPM_H
#define AGENT_CONTAIN_REACH_PNPM_H

#include "agent/contain/reach/reach.h"

/* The records that one command has asked for. */
struct pnpm_records *pnpm_records_new(void) NEVER_NULL;
void pnpm_records_free(struct pnpm_records *records);

bool pnpm_is_record(const char *path);

/* For any thread. Returns whether `out` is to be read in its place. */
bool pnpm_show_record(const struct reach *reach, const char *path, struct buf *out);

/* Makes those that the command has written name the person's store. */
void pnpm_restore_records(const struct reach *reach);

#endif
