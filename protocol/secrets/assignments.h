/* The part of printed_mark() that finds NAME=VALUE, "name": "value", --name VALUE and the like. */
#ifndef PROTOCOL_SECRETS_ASSIGNMENTS_H
#define PROTOCOL_SECRETS_ASSIGNMENTS_H

#include "protocol/secrets/printed.h"

void assignments_mark(
    const char *text, struct span within, enum printed_source source, bool *hidden);

#endif
