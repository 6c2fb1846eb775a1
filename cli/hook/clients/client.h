/* The declaration of a client: its payload's fields, its tools and its answers. */
#ifndef CLI_HOOK_CLIENTS_CLIENT_H
#define CLI_HOOK_CLIENTS_CLIENT_H

#include "cli/hook/clients/event.h"
#include "protocol/tools/tool.h"

/* One use of a tool, on its way to becoming the event's calls. */
struct tool_use {
	struct hook_event *event;
	const char *name;
	const struct client_tool *tool; /* NULL if the table lacks it */
	const json_t *arguments;        /* the event's, or one item of a list among them */
	const char *cwd;                /* where relative paths start */
	struct error *err;
};

enum client_tool_trait {
	RUNS_COMMAND = 1 << 0,  /* which is its `text` */
	NAMES_ONLY = 1 << 1,    /* a search that reads no contents */
	READS_IGNORED = 1 << 2, /* a search that disregards .gitignore */
	RIPGREP = 1 << 3,       /* its glob goes to that program */
	PATH_IN_EACH = 1 << 4,  /* every edit of the list names its own file */
};

/* A row of a client's table. The strings after `map` name arguments. In each, "a|b" is a or b. */
struct client_tool {
	const char *name;
	int (*map)(struct tool_use *use);
	const char *path; /* a file or a URL, or the folder of a command or a search */
	const char *text; /* a command, content, patch, pattern, URL or query */
	const char *old;  /* what an edit replaces */
	const char *all;  /* true: everywhere in the file */
	const char *each; /* a list of edits, which have the arguments above */
	const char *glob;
	const char *type;    /* of files, as ripgrep names them */
	const char *ignored; /* true: a search disregards .gitignore */
	unsigned traits;
};

/* Where a client keeps notes of its own. */
struct own_folder {
	const char *variables; /* "A|B": the first that is set names the root */
	const char *fallback;  /* the root otherwise: absolute, or in the home folder */
	const char *glob;      /* below the root; @ stands for one of `own_names` */
	bool writable;
};

enum path_habit {
	PATH_EXPANDS_HOME = 1 << 0, /* ~ */
	PATH_TRIMS = 1 << 1,
	PATH_TAKES_URI = 1 << 2, /* file: */
};

struct hook_client {
	const char *name;
	/* Whether the payload can only be this client's. Optional. */
	bool (*is_sender)(const json_t *payload);
	enum hook_kind (*kind)(const json_t *payload);
	struct {
		const char *session, *call_id, *cwd, *tool, *arguments;
	} fields;
	/* Events without a tool: the name is the event's, and the arguments are its fields. */
	bool has_bare_events;
	bool wraps, keeps_cwd;
	bool shows_notices; /* an answer's `systemMessage` */

	const struct client_tool *tools; /* ends with { 0 } */
	const char *const *bookkeeping;
	/* For a name that neither has. Optional, as are the rest but the answers. */
	int (*map_other)(struct tool_use *use);
	/* Narrows what the event may do to what the person chose in the client. */
	void (*respect_mode)(struct tool_use *use);

	unsigned path_habits;
	/* Adds the other files that the client may take `path` to mean. */
	void (*guess_paths)(const struct tool_use *use, const char *path, json_t *paths);
	const struct own_folder *own_folders; /* ends with { 0 } */
	/* Adds the names by which it knows this project or session. */
	void (*own_names)(const struct hook_event *event, json_t *names);

	char *(*project)(const struct hook_event *event);
	int (*exit_code)(const json_t *payload);

	/* `rewritten` is NULL, or all the tool's arguments with the new command. */
	json_t *(*allow)(const struct hook_event *event, json_t *rewritten);
	json_t *(*deny)(const struct hook_event *event, const char *reason);
};

extern const struct hook_client claude_client, codex_client, copilot_client,
    copilot_compatible_client, cursor_client, gemini_client, opencode_client, vscode_client;

/* Whether it is in the client's table, or among its bookkeeping. */
bool client_knows_tool(const struct hook_client *client, const char *name);
bool client_is_bookkeeping(const struct hook_client *client, const char *name);

/* For a client without ids for its calls. Later events carry the wrapped line, to the same key. */
char *key_for_command(const char *command) NEVER_NULL;

/* NULL if the payload names none. Both take any client's spelling. */
const char *event_name(const json_t *payload);
enum hook_kind kind_by_name(const json_t *payload);

/* The answers of Claude Code, which others have adopted. */
json_t *claude_allow(const struct hook_event *event, json_t *rewritten);
json_t *claude_deny(const struct hook_event *event, const char *reason) NEVER_NULL;

/* The exit code after the last `label` in `text`, which may be NULL; or -1. */
int exit_code_after(const char *text, const char *label);

/* A new copy of an absolute path; NULL for anything else. */
char *copy_if_absolute(const char *path);

#endif
