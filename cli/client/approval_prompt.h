/*
 * Putting approvals to the operator, one at a time. With no terminal to ask on, each is only
 * shown, with the command that answers it.
 */
#ifndef CLI_CLIENT_APPROVAL_PROMPT_H
#define CLI_CLIENT_APPROVAL_PROMPT_H

#include "cli/client/client.h"

struct approval_prompt *approval_prompt_new(struct client *client, FILE *to);
void approval_prompt_free(struct approval_prompt *prompt);

/* One that is already known is ignored. */
void approval_prompt_add(struct approval_prompt *prompt, json_t *card);

/* Makes it the only one, unless it is being asked, or has just been answered here. */
void approval_prompt_replace(struct approval_prompt *prompt, json_t *card);

/* For one that has been settled; NULL drops them all. */
void approval_prompt_drop(struct approval_prompt *prompt, const char *id);

/* Call these around other output, so that it does not run into an open question. */
void approval_prompt_hide(struct approval_prompt *prompt);
void approval_prompt_restore(struct approval_prompt *prompt);

#endif
