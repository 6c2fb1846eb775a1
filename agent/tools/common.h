/* What the agent_* tools share. */
#ifndef AGENT_TOOLS_COMMON_H
#define AGENT_TOOLS_COMMON_H

#include "agent/part.h"

/* Each is defined beside the handlers of its tools. */
extern const struct agent_part command_part, files_part, memory_part, search_part, skills_part,
    web_search_part;

/* An argument or setting for which an empty string means the same as none: NULL. */
const char *tools_text(const json_t *object, const char *key);

/*
 * Where a path argument leads: the very place that was judged, if `job` (which may be NULL) tells.
 * tools_open_path() also refuses what the file tools never touch. The caller frees the result.
 */
char *tools_real_path(
    const struct agent *agent, const struct job *job, const char *path, struct error *err);
char *tools_open_path(
    const struct agent *agent, const struct job *job, const char *path, struct error *err);
bool tools_path_is_closed(const struct agent *agent, const char *real_path);

/* The absolute path in a setting, else in an older variable, else `fallback`. */
char *tools_path_setting(
    const struct agent *agent, const char *key, const char *variable, const char *fallback);

/* Ends the job with {success: true} and the members of the result; without one, with `err`. */
void tools_finish(struct job *job, json_t *result_take, const struct error *err);

/*
 * Ends the job with what `work` returns, which runs off the loop (lib/os/worker.h). `input` need
 * only outlive this call. `if_slow` is the error if it takes more than a few seconds.
 */
void tools_offload(struct agent *agent, struct job *job,
    json_t *(*work)(const void *input, struct error *err), const void *input, const char *if_slow);

#endif
