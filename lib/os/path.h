/* Where a path really leads. */
#ifndef LIB_OS_PATH_H
#define LIB_OS_PATH_H

#include <stdbool.h>

/*
 * Follows links in an absolute path as far as it exists, dangling ones too, and tidies the rest as
 * text. Returns a new string, or NULL if the answer would depend on who asks (/proc/self) or the
 * links go round in a circle.
 */
char *path_resolve(const char *path);

/* Whether a tidy path is `folder` or lies below it. */
bool path_is_within(const char *path, const char *folder);

/* A new absolute path: ~ stands for `home`, and a relative one starts at `base`. */
char *path_absolute(const char *path, const char *base, const char *home);

/* $HOME, or else the user's entry in the password file, or else "/". */
const char *path_home(void);

/* The running program's file, as it was when this was first asked; NULL if that cannot be told. */
const char *path_own_program(void);

#endif
