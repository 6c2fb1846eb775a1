/*
 * The values that the person has given for ${input:NAME} in a workspace's MCP servers. Each
 * workspace has one file in the state folder, which `signalbox input` writes and its agent reads.
 */
#ifndef PROTOCOL_INPUTS_H
#define PROTOCOL_INPUTS_H

#include "lib/format/json.h"

#define INPUTS_MAX 64
#define INPUT_NAME_MAX_BYTES 127
#define INPUT_MAX_BYTES KIB(16)

/* The file's path as a new string. `root` is resolved. */
char *inputs_locate(const char *state_dir, const char *root) NEVER_NULL;

/* A new object from names to values, empty if there is no file. No error quotes the file. */
json_t *inputs_read(const char *file, struct error *err);

/* Keeps a value, or with NULL forgets it. */
int inputs_change(const char *file, const char *name, const char *value, struct error *err);

#endif
