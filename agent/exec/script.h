/* The bash that runs a client's command, and tells in which folder that ended. */
#ifndef AGENT_EXEC_SCRIPT_H
#define AGENT_EXEC_SCRIPT_H

#include "agent/agent.h"
#include "protocol/channel.h"

/* With `tells_cwd`, give it a pipe under this number. */
#define EXEC_SCRIPT_CWD_FD 247

/* Whether its processes ignore SIGHUP. */
bool exec_script_ignores_hangup(const char *command, const struct channel_setup *setup);

/* Free it with shell_words_free(). */
char **exec_script_argv(const struct agent *agent, const char *command,
    const struct channel_setup *setup, struct error *err);

/* From that pipe, which must not block: a new absolute path, or NULL. The command can choose it. */
char *exec_script_read_cwd(int fd);

#endif
