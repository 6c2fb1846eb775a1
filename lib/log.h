/* Diagnostics on stderr. */
#ifndef LIB_LOG_H
#define LIB_LOG_H

#include "lib/alloc.h"

/* The NAME of all later lines. The text is borrowed. */
void log_set_name(const char *name);

/* Writes "NAME: text" to stderr as one line, with anything unprintable escaped. */
void log_line(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
