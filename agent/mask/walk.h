/*
 * Finds a workspace's own files, nearest first, and then those that appear or are written. It works
 * in short slices on the loop. Installed packages, caches and what is in .git are left out.
 */
#ifndef AGENT_MASK_WALK_H
#define AGENT_MASK_WALK_H

#include <stdbool.h>

#define WALK_MAX_DEPTH 10
#define WALK_MAX_FOLDERS 50000

struct event_base;

/* `found` gets a path from the root, perhaps many times. It also gets each .git itself. */
struct walk *walk_new(struct event_base *base, const char *root,
    void (*found)(void *arg, const char *path), void *arg);
void walk_free(struct walk *walk);

/* Reports what is new. False if that takes longer than a slice: then it goes on by itself. */
bool walk_catch_up(struct walk *walk);

#endif
