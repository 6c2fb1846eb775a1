/* Where a path really leads, and where programs are. */
#ifndef LIB_OS_PATH_H
#define LIB_OS_PATH_H

#include <stdbool.h>

#include "lib/alloc.h"

/*
 * Follows links in an absolute path as far as it exists, dangling ones too, and tidies the rest as
 * text. Returns a new string, or NULL if the answer would depend on who asks (/proc/self) or the
 * links go round in a circle.
 */
char *path_resolve(const char *path);

/*
 * The same from the resolved folder `base`, as this process sees it, and always with an answer: a
 * circle of links is left unfollowed. `on_link`, unless NULL, is told each link on the way.
 */
char *path_follow(const char *base, const char *path, void (*on_link)(const char *link, void *arg),
    void *arg) NEVER_NULL;

/* New strings. The parent of the root is the root. */
char *path_join(const char *folder, const char *name) NEVER_NULL;
char *path_parent(const char *path) NEVER_NULL;

/* Whether it leads to a folder that exists. */
bool path_is_folder(const char *path);

/* Whether a tidy path is `folder` or lies below it. */
bool path_is_within(const char *path, const char *folder);

/* A new absolute path: ~ stands for `home`, and a relative one starts at `base`. */
char *path_absolute(const char *path, const char *base, const char *home);

/* $HOME, or else the user's entry in the password file, or else "/". */
const char *path_home(void);

/* The running program's file, as it was when this was first asked; NULL if that cannot be told. */
const char *path_own_program(void);

/* Our own $PATH, or the system's folders if it is not set. */
const char *path_search_list(void) NEVER_NULL;

/*
 * The first executable file called `name` in a list of folders such as $PATH, as a new string, or
 * NULL. Relative entries are skipped, so that no file in the working directory stands in for a
 * program. `accept`, unless NULL, may turn a file down, and then the search goes on.
 */
char *path_search(const char *list, const char *name,
    bool (*accept)(const char *folder, const char *file, void *arg), void *arg);

/* The same in our own $PATH, accepting any: not for what runs unjudged (protocol/helper.h). */
char *path_find_program(const char *name);

#endif
