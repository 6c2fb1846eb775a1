/* From a client's tool to the gate's calls. Each map_ function fits a table's `map`. */
#ifndef CLI_HOOK_CLIENTS_MAP_H
#define CLI_HOOK_CLIENTS_MAP_H

#include "cli/hook/clients/client.h"

/* map.c */

/* The first of the members, or arguments, "a|b" that is there and not null. `names` may be NULL. */
json_t *first_member(const json_t *object, const char *names);
json_t *use_get(const struct tool_use *use, const char *names);

bool is_nul_free_text(const json_t *value);

/* A string without NUL, or NULL after an error. The second gives "" for one that is left out. */
const char *use_text(const struct tool_use *use, const char *names);
const char *use_optional_text(const struct tool_use *use, const char *names);

/* Clients read "true" as true. */
bool use_flag(const struct tool_use *use, const char *names);

/* A new array of the strings in a string or a list, which may be left out; NULL after an error. */
json_t *use_texts(const struct tool_use *use, const char *names);

/* Refuses "a|b" with two different values, as the client may heed either. */
int use_check_alike(const struct tool_use *use, const char *names);

int use_refuse(const struct tool_use *use, const char *names, const char *wanted);

/* Takes `arguments`, and returns the call, which the event owns. */
json_t *use_add_call(struct tool_use *use, const char *tool, json_t *arguments) NEVER_NULL;

/* As CLIENT__TOOL, with the arguments as they are. */
int map_unknown(struct tool_use *use);

/* Whether there are more calls than the gate takes, so that the use will be refused. */
bool use_is_full(const struct tool_use *use);

/*
 * In plan mode the client itself decides about whatever could change something. It lets commands
 * that only read pass, and could not tell those once they were wrapped.
 */
void use_only_to_plan(struct tool_use *use);

/* A project can give any server our name. */
enum server_origin {
	SERVER_UNTOLD,
	SERVER_PERSONS,
	SERVER_PROJECTS,
};

/* As SERVER__TOOL. Our own tools need no call, since the hub judges them anyway. */
int use_server_tool(
    struct tool_use *use, const char *server, const char *tool, enum server_origin origin);

/* For a name such as PREFIX SERVER SEPARATOR TOOL; any other is unknown. */
int use_joined_name(struct tool_use *use, const char *prefix, const char *separator);

/* paths.c */

/* A new array of the absolute paths that the client may take `path` to mean; mostly one. */
json_t *use_paths(const struct tool_use *use, const char *path) NEVER_NULL;

/* Adds it unless it is there, and frees it. */
void paths_add_take(json_t *paths, char *path);

/* New strings: without ".", ".." and doubled slashes, read as text; with each %XX decoded. */
char *path_tidy(const char *absolute) NEVER_NULL;
char *path_decode(const char *text) NEVER_NULL;

/* own_files.c */

/* Whether it really leads to the client's own notes or skills, or to a folder of them. */
bool use_is_own_file(const struct tool_use *use, const char *path, bool writes);

/* For `own_names`: the path with - for all but letters and digits; the folder after `parent`. */
void names_add_slug(json_t *names, const char *path);
void names_add_from_transcript(json_t *names, const struct hook_event *event, const char *parent);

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

/* For a tool that reads a file, all in a folder, or all that match. */
int use_read_matching(struct tool_use *use, const char *glob, unsigned traits);

/* web.c */
int map_fetch(struct tool_use *use);
int map_fetch_in_prose(struct tool_use *use);
int map_web_search(struct tool_use *use);

int use_fetch(struct tool_use *use, const char *text);

#endif
