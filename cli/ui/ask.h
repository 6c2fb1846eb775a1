#ifndef CLI_UI_ASK_H
#define CLI_UI_ASK_H

#include <stdbool.h>

#include "lib/alloc.h"

/* Whether the person answers yes. Without a terminal nothing is printed, and the answer is no. */
bool ask_yes_or_no(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
