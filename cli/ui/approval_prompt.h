/*
 * Putting approvals to the operator, one at a time. With no terminal to ask on, each is only
 * shown, with the command that answers it.
 */
#ifndef CLI_UI_APPROVAL_PROMPT_H
#define CLI_UI_APPROVAL_PROMPT_H

#include "cli/client.h"

struct prompt *prompt_new(struct client *client, FILE *to);
void prompt_free(struct prompt *prompt);

/* One that is already known is ignored. */
void prompt_add(struct prompt *prompt, json_t *card);

/* For one that has been settled; NULL drops them all. */
void prompt_drop(struct prompt *prompt, const char *id);

/* Call these around other output, so that it does not run into an open question. */
void prompt_hide(struct prompt *prompt);
void prompt_restore(struct prompt *prompt);

#endif
