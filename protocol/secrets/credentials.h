/* Where the person's own credentials are kept. Any thread may ask. */
#ifndef PROTOCOL_SECRETS_CREDENTIALS_H
#define PROTOCOL_SECRETS_CREDENTIALS_H

#include <stdbool.h>

/*
 * Places, with a space between them: from the home folder, or from a variable, as in
 * "$CARGO_HOME/credentials". Many tools open the first kind whether they need it or not.
 */
extern const char credentials_probed[], credentials_private[];

/*
 * Whether a path from the home folder, such as ".aws/config", is or lies in such a place, a
 * history, or settings that hold logins. Variables are taken to have their usual values.
 */
bool credentials_in_home(const char *path);

/* Whether such a place lies below a folder of the home folder, such as ".config". */
bool credentials_below(const char *folder);

#endif
