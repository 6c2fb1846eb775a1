/*
 * A write, an append or an edit: first worked out, which is all that a preview needs, and then
 * made. Every change that a tool makes to a file passes through change_make().
 */
#ifndef AGENT_TOOLS_FILES_CHANGE_H
#define AGENT_TOOLS_FILES_CHANGE_H

#include "agent/job.h"
#include "agent/tools/files/edit.h"
#include "agent/tools/files/version.h"

#define CHANGE_PREVIEW_MAX_BYTES KIB(64)

enum change_kind {
	CHANGE_OVERWRITE,
	CHANGE_APPEND,
	CHANGE_EDIT,
};

struct change {
	enum change_kind kind;
	const json_t *arguments;
	char *path;         /* the real one */
	struct stat before; /* with an st_mode of 0 for a new file */
	bool has_old_bytes; /* an overwrite reads them only if asked to, and does without */
	struct buf old_bytes, new_bytes; /* the whole file */
	struct buf old_text, new_text;   /* as UTF-8: of an edit, or after change_decode() */
	struct buf quote, replacement;   /* the arguments' texts, if they held masks */
	size_t bytes_written;
	struct edit edit;
};

/*
 * Both take the checked arguments of agent_write_file, or with `is_edit` of agent_edit_file. Clear
 * the change afterwards, whatever they return.
 */
int change_plan(const struct agent *agent, bool is_edit, const json_t *arguments,
    struct change *change, struct error *err);

/* Returns whether it was made. If not, the job has been answered, or will be run again. */
bool change_make(struct agent *agent, struct job *job, bool is_edit, const json_t *arguments,
    struct change *change);

void change_clear(struct change *change);

/* Fills in the texts of a write. It fails if the old contents are not text. */
int change_decode(struct change *change, struct error *err);

/* The unified diff of the texts, to be freed. */
char *change_diff(const struct agent *agent, const struct change *change, size_t max);

/* Of the file before the change. */
struct file_version change_old_version(const struct change *change);

/* A handler's `version`. */
char *change_current_version(struct agent *agent, const json_t *arguments);

#endif
