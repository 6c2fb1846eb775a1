/* The operator's own view of a terminal: its bytes, typing, and its size. */
#ifndef HUB_API_TERMINALS_H
#define HUB_API_TERMINALS_H

#include "hub/api/router.h"

extern const struct route terminal_routes[];

#endif
