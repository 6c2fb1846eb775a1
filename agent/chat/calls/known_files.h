/*
 * Which version of each file a chat's model has last seen or made, kept with the chat.
 *
 * The model may not overwrite a file that has changed since. And as a policy may let a caller write
 * a file and not read it, a write's diff has the old lines only in the operator's own chat, or if
 * the chat has seen all of them. The file tools report that, past the gate; what a command or an
 * attachment shows never counts towards it.
 */
#ifndef AGENT_CHAT_CALLS_KNOWN_FILES_H
#define AGENT_CHAT_CALLS_KNOWN_FILES_H

#include "agent/chat/prompt/conversation.h"
#include "protocol/tools/tool.h"

/* Follows one call, which must be sent with its tag. Freeing NULL is harmless. */
struct file_use *file_use_new(struct conversation *conv) NEVER_NULL;
void file_use_free(struct file_use *use);
const char *file_use_tag(const struct file_use *use);

/* The call's result goes to the model. Returns a write's diff, which is borrowed, or NULL. */
const char *file_use_succeeded(struct file_use *use);

/* The model is shown `text` as a file, or a part of it, by the person. */
void known_files_attached(struct conversation *conv, const char *path, const char *text);

/* A call has succeeded. If it is a shell line with output, that may show the files that it names.
 */
void known_files_printed(struct conversation *conv, const struct tool *tool,
    const json_t *arguments, const json_t *result);

/*
 * /undo or /redo has put back these files, named from the root. Any earlier version that the model
 * saw, made or replaced now counts as seen.
 */
void known_files_restored(struct chat *chat, const json_t *paths);

#endif
