/* The entry named "signalbox" in a client's configuration file. */
#ifndef CLI_SETUP_FILE_H
#define CLI_SETUP_FILE_H

#include "cli/setup/clients.h"

enum setup_outcome {
	SETUP_FAILED, /* the file is as it was */
	SETUP_ADDED,
	SETUP_UPDATED,
	SETUP_UNCHANGED,
};

/*
 * Puts `entry` into the file, or where a link there leads, in one step. What the user added to an
 * earlier entry of the same transport stays, like all else in the file.
 */
enum setup_outcome setup_file_write(
    const struct setup_client *client, const char *path, const json_t *entry, struct error *err);

/* Sets `entry` to a new reference, or to NULL if there is none. A missing file has none. */
int setup_file_read(
    const struct setup_client *client, const char *path, json_t **entry, struct error *err);

/* Prints a whole file with only that entry. */
void setup_file_print_sample(const struct setup_client *client, const json_t *entry);

#endif
