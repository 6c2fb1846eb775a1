/* The main policy's rules, with how many recent calls each one decided. */
#ifndef HUB_API_RULES_H
#define HUB_API_RULES_H

#include "hub/api/router.h"

extern const struct route rule_routes[];

#endif
