/* Finding what is a secret by its name, its place in a command, or its format. */
#ifndef PROTOCOL_SECRETS_SECRETS_H
#define PROTOCOL_SECRETS_SECRETS_H

#include <stdbool.h>

#include "lib/alloc.h"

/*
 * A new array that says for each byte whether it belongs to a secret, or NULL if none does. The
 * text is valid UTF-8. If it `may_run` in a shell, a secret ends before anything that could be a
 * command, so that a mask never hides one from the record. Only the loop's thread may call it.
 */
bool *secrets_find(const char *text, size_t length, bool may_run);

/* Any thread may call the rest. */

/* The same for passwords alone that a line gives to a known program, as in mysql -pWORD. */
bool *secrets_find_arguments(const char *line, size_t length);

/* Whether a member, variable or header of that name holds a secret; or a file at that path. */
bool secrets_in_name(const char *name);
bool secrets_in_file(const char *path);

/* Of such a path: whether its name is a plain word, as `token` is, that a folder may have too. */
bool secrets_only_if_file(const char *path);

/* Whether a folder of that name holds installed packages or a cache, whose files never count. */
bool secrets_skips_folder(const char *name);

/* Whether a glob aims at such files, as id_* does. One that takes nearly any name does not. */
bool secrets_in_glob(const char *glob);

/*
 * Whether an environment variable is a secret: by its name, unless it only tells where one is or
 * how it is used, or by a value that holds one, such as a URL with a password.
 */
bool secrets_in_variable(const char *name, const char *value);

#endif
