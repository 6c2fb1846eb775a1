/* The error of an edit that found no place, with the lines that the model probably meant. */
#ifndef AGENT_TOOLS_FILES_EDIT_HINT_H
#define AGENT_TOOLS_FILES_EDIT_HINT_H

#include "agent/tools/span.h"
#include "lib/error.h"

/* Both return -1. The first shows what looks most like `quote`; `first` counts from 0. */
int edit_hint_fail(struct span file, struct span quote, const char *problem, struct error *err);
int edit_hint_fail_at(
    struct span file, size_t first, size_t count, const char *problem, struct error *err);

#endif
