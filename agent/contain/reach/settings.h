/* Tools' settings files, in the INI, TOML, YAML, properties and XML formats. For any thread. */
#ifndef AGENT_CONTAIN_REACH_SETTINGS_H
#define AGENT_CONTAIN_REACH_SETTINGS_H

#include "lib/buf.h"

#define SETTINGS_MAX_BYTES KIB(256)

/*
 * Appends the text without credentials, and without the settings that would lead a tool to the
 * person's own cache. `path` is the name under which the tool asked for it.
 */
void settings_filter(struct buf *out, const char *path, const char *text);

/* Tells the files that it names and a tool will read: further settings, or harmless ones. */
void settings_references(
    const char *text, void (*found)(void *arg, const char *path, bool is_settings), void *arg);

#endif
