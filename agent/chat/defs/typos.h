/*
 * Slips in a definition file by which a limit would be ignored. Unknown keys as such are fine,
 * since other programs read these files too. An error reads "LINE: cause".
 */
#ifndef AGENT_CHAT_DEFS_TYPOS_H
#define AGENT_CHAT_DEFS_TYPOS_H

#include "lib/format/yaml.h"

/* Refuses a key that is not read, and looks like a limit. */
int typos_check_keys(const struct node *front, struct error *err);

/* Refuses front matter that stands in the `body` of the `text`, where it is only prose. */
int typos_check_body(const char *text, const char *body, struct error *err);

#endif
