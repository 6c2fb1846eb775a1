/* The command that a client runs as its hook. */
#ifndef CLI_SETUP_HOOKS_LINE_H
#define CLI_SETUP_HOOKS_LINE_H

#include "cli/args/command.h"

/* [PROGRAM, "hook", CLIENT, FLAG, VALUE…], or NULL if a path cannot be written into settings. */
json_t *hooks_words_new(const struct invocation *invocation, const char *client, struct error *err);

/* The value that the words give that flag, or NULL. */
const char *hooks_words_flag(const json_t *words, const char *flag);

/* As a shell line. With `blocks`, any failure becomes a denial that says what to do. */
json_t *hooks_line_write(const json_t *words, bool blocks) NEVER_NULL;

/* The words of a line that runs a signalbox, wherever it lies, as that client's hook; or NULL. */
json_t *hooks_line_read(const char *line, const char *client);

#endif
