/* The shell line that takes a client's command into `signalbox exec`. */
#ifndef CLI_EXEC_LINE_H
#define CLI_EXEC_LINE_H

#include "cli/args/command.h"

/*
 * A new string for bash or zsh, in which people and models can still read the command. It names
 * the invocation's hub and state folder, unless they are the built-in ones. With `keeps_cwd`, the
 * client's shell ends up in the folder in which the command ended.
 */
char *exec_line_wrap(const struct invocation *invocation, const char *ticket, const char *command,
    bool keeps_cwd) NEVER_NULL;

/* For a model that imitates such a line: the command inside it, as a new string; or NULL. */
char *exec_line_unwrap(const char *line);

/*
 * A client's tool has no argument for wider rights, so its model asks with a first line such as
 * `# contained: false` or `# sandbox: false`. Sets that among agent_execute_command's arguments.
 */
void exec_line_read_rights(const char *command, json_t *arguments);

#endif
