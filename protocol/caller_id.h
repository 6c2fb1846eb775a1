/*
 * How an agent tells callers apart. A name can be given out again once its token is revoked, so a
 * token's id is NAME#SERIAL. The id of any other caller, or of a token without a serial, is its
 * name. Keep and compare ids, and show names.
 */
#ifndef PROTOCOL_CALLER_ID_H
#define PROTOCOL_CALLER_ID_H

#include "lib/format/json.h"
#include "protocol/link.h"

#define CALLER_SERIAL_MARK "#"
#define CALLER_SERIAL_LENGTH 16

/* A new string: the id without its serial. Words after that, as in "ID via BACKEND", stay. */
json_t *caller_id_to_name(const char *id) NEVER_NULL;

/*
 * Whether `user` may use a terminal of `owner` without a question. The operator's are the person's
 * alone, and a token has only its own.
 */
bool caller_id_may_use(const char *user, const char *owner);

#endif
