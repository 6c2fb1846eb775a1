/* From a client's tool to the gate's calls. Each map_ function fits a table's `map`. */
#ifndef CLI_HOOK_CLIENTS_MAP_H
#define CLI_HOOK_CLIENTS_MAP_H

#include "cli/hook/clients/client.h"

/* map.c */

/* The first of the arguments "a|b" that is given and not null; NULL also if `names` is. */
json_t *use_get(const struct tool_use *use, const char *names);

/* A string without NUL, or NULL after an error. The second gives "" for one that is left out. */
const char *use_text(const struct tool_use *use, const char *names);
const char *use_optional_text(const struct tool_use *use, const char *names);

/* Clients read "true" as true. */
bool use_flag(const struct tool_use *use, const char *names);

/* A new array of the strings in a string or a list, which may be left out; NULL after an error. */
json_t *use_texts(const struct tool_use *use, const char *names);

int use_refuse(const struct tool_use *use, const char *names, const char *wanted);

/* Takes `arguments`, and returns the call, which the event owns. */
json_t *use_add_call(struct tool_use *use, const char *tool, json_t *arguments) NEVER_NULL;

/* As CLIENT__TOOL, with the arguments as they are. */
int map_unknown(struct tool_use *use);

/* As SERVER__TOOL. Ours need no call, unless `from_project` says that a project named the server.
 */
int use_server_tool(struct tool_use *use, const char *server, const char *tool, bool from_project);

/* For a name such as PREFIX SERVER SEPARATOR TOOL; any other is unknown. */
int use_joined_name(
    struct tool_use *use, const char *prefix, const char *separator, bool from_project);

/* paths.c */

/* A new array of the absolute paths that the client may take `path` to mean; mostly one. */
json_t *use_paths(const struct tool_use *use, const char *path) NEVER_NULL;

/* Adds it unless it is there, and frees it. */
void paths_add_take(json_t *paths, char *path);

/* New strings: without ".", ".." and doubled slashes, read as text; with each %XX decoded. */
char *path_tidy(const char *absolute) NEVER_NULL;
char *path_decode(const char *text) NEVER_NULL;

/* The variable's folder, or else `fallback` in the home folder, as a new string. */
char *client_folder(const char *variable, const char *fallback) NEVER_NULL;

/* Whether `real_path` matches the glob below `root`, which may itself be reached through links. */
bool path_matches_below(const char *real_path, const char *root, const char *glob);

/* Whether it is among the client's own notes, which are no matter for the policy. */
bool use_is_own_file(const struct tool_use *use, const char *path, bool writes);

/* commands.c */
int map_command(struct tool_use *use);

/* files.c */
int map_read(struct tool_use *use);
int map_write(struct tool_use *use);
int map_edit(struct tool_use *use);
int map_delete(struct tool_use *use);
int map_patch(struct tool_use *use);

/* For a change of which only the file is known: the card shows the arguments. */
int map_change(struct tool_use *use);

void use_read(struct tool_use *use, const char *path);
int use_patch(struct tool_use *use, const char *text);

/* search.c */
int map_search(struct tool_use *use);

/* `pattern` and `glob` may be empty, and `path` too, for the current folder. */
void use_search(
    struct tool_use *use, const char *path, const char *pattern, const char *glob, unsigned traits);

/* web.c */
int map_fetch(struct tool_use *use);
int map_fetch_in_prose(struct tool_use *use);
int map_web_search(struct tool_use *use);

#endif
