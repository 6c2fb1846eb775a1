/* Keeps up with the files of a workspace that hold secrets, and with git's settings. */
#ifndef AGENT_MASK_SECRET_FILES_H
#define AGENT_MASK_SECRET_FILES_H

#include "agent/mask/values.h"

#define SECRET_FILES_MAX 1024

struct event_base;

/* It adds what it finds to `values`, and never takes anything back. All are borrowed. */
struct secret_files *secret_files_new(
    struct event_base *base, const char *root, const char *home, struct values *values);
void secret_files_free(struct secret_files *files);

/* Takes in what has changed. False if it needs more time: then ask again in a moment. */
bool secret_files_catch_up(struct secret_files *files);

/* The absolute path of one of them, the same while it lasts, as a new string; or NULL. */
char *secret_files_first(struct secret_files *files);

#endif
