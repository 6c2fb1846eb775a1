/* What a keyboard would send. */
#ifndef AGENT_TERMINAL_VT_KEYS_H
#define AGENT_TERMINAL_VT_KEYS_H

#include <stdbool.h>

#include "lib/buf.h"

/* Appends a key that terminal_input names. Returns false if there is no such key. */
bool keys_press(struct buf *out, const char *name, bool application_keys);

/* Appends text, with the Enter key for each line ending. */
void keys_type(struct buf *out, const char *text, size_t length);

#endif
