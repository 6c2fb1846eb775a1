/* Tool calls that a model wrote into its text, and that its server did not recognise. */
#ifndef AGENT_CHAT_CALLS_TEXT_CALLS_H
#define AGENT_CHAT_CALLS_TEXT_CALLS_H

#include "lib/format/json.h"

/*
 * If the first `*length` bytes of `text` end with a whole call, returns it as {name, arguments}
 * and shortens `*length` to what stands before it. `arguments` is JSON text.
 */
json_t *text_calls_take_last(const char *text, size_t *length);

/* Whether a line outside any code fence opens a call. */
bool text_calls_present(const char *text);

#endif
