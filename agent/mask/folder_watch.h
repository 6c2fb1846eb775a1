/* Which entries have appeared or been written in some folders. It costs nothing until it is asked.
 */
#ifndef AGENT_MASK_FOLDER_WATCH_H
#define AGENT_MASK_FOLDER_WATCH_H

#include <stdbool.h>

/* The system's allowance is shared with the user's editors and other workspaces. */
#define FOLDER_WATCH_MAX 2048

struct folder_watch *folder_watch_new(void);
void folder_watch_free(struct folder_watch *watch);

/* Reports name the folder as `label`. False if changes there may go unnoticed. */
bool folder_watch_add(struct folder_watch *watch, const char *folder, const char *label);

/* Reports all that has happened before this call. False if some of it was lost. */
bool folder_watch_read(struct folder_watch *watch,
    void (*changed)(void *arg, const char *label, const char *name, bool is_folder), void *arg);

#endif
