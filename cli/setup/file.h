/* The entry named "signalbox" in a client's configuration file. */
#ifndef CLI_SETUP_FILE_H
#define CLI_SETUP_FILE_H

#include "cli/setup/clients.h"
#include "cli/setup/edit/drafts.h"

enum setup_outcome {
	SETUP_FAILED,
	SETUP_ADDED,
	SETUP_UPDATED,
	SETUP_UNCHANGED,
};

/*
 * Puts `entry` into the client's file among `drafts`, which the caller saves. What the user added
 * to an earlier entry of the same transport stays, like all else in the file.
 */
enum setup_outcome setup_file_write(const struct setup_client *client, struct drafts *drafts,
    const json_t *entry, struct error *err);

/* Likewise takes it out, if it is there. */
int setup_file_remove(const struct setup_client *client, struct drafts *drafts, struct error *err);

/* Sets `entry` to a new reference, or to NULL if there is none. A missing file has none. */
int setup_file_read(
    const struct setup_client *client, const char *path, json_t **entry, struct error *err);

#endif
