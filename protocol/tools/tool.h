/*
 * The one declaration of a tool. Validation, the MCP schema, help and the chat all derive from it,
 * and a parameter's kind tells the policy what to judge.
 */
#ifndef PROTOCOL_TOOLS_TOOL_H
#define PROTOCOL_TOOLS_TOOL_H

#include "lib/buf.h"
#include "lib/format/json.h"

#define COMMAND_MAX_BYTES KIB(64)
#define WAIT_MAX_S 600

enum param_kind {
	PARAM_TEXT, /* a string without NUL */
	PARAM_DATA, /* any string */
	PARAM_CHOICE,
	PARAM_BOOL,
	PARAM_INTEGER,
	PARAM_SECONDS, /* how long the call may take, on top of the hub's call timeout */
	PARAM_TEXT_LIST,
	PARAM_OBJECT,
	PARAM_TERMINAL,  /* the terminal whose working directory and sandbox apply */
	PARAM_SHELL,     /* a shell line */
	PARAM_USE_SHELL, /* false: the line is only split into words, and run without a shell */
	PARAM_PATH,      /* absolute, relative to the workspace, or starting with ~ */
	PARAM_DIRECTORY, /* a path at which the call starts: it amounts to a cd */
	PARAM_ENV,       /* an object of strings: it amounts to assignments */
	PARAM_KEYS,      /* text typed into a running program */
	PARAM_SANDBOX,   /* false lifts the sandbox */
	PARAM_CONTAINED, /* false lifts containment, and leaves the sandbox */
};

struct param {
	const char *name;
	enum param_kind kind;
	const char *help;
	bool required;
	bool nullable;   /* null is a value; for others it means "left out" */
	bool hidden;     /* accepted, but left out of the schema that models read */
	double min, max; /* of a number; of a string, its bytes. max 0: the kind's limit */
	const char *const *choices; /* NULL-terminated */
	const char *fallback;       /* JSON, filled in when the argument is left out */
};

enum tool_trait {
	TOOL_CHANGES = 1 << 0,   /* it may change something; without this it only reads */
	TOOL_RUNS_CODE = 1 << 1, /* with no PARAM_SHELL, its command line is the fact "command" */
	TOOL_NO_WORKSPACE = 1 << 2,  /* the hub answers it by itself */
	TOOL_SUCCESS_SHAPE = 1 << 3, /* over MCP, a failure is {success: false, error} */
	TOOL_INTERNAL = 1 << 4,      /* the policy judges it, but callers cannot list or call it */
};

/* A list of names, for a declaration. */
#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* When a chat's model is told of a tool. It may also call one that it was not told of. */
enum tool_offer {
	OFFER_ALWAYS,
	OFFER_NEVER,                  /* and it may not call it */
	OFFER_WITH_SKILLS,            /* if there are any; their list is added to the summary */
	OFFER_WITH_MANY_SKILLS,       /* if that list had to be shortened */
	OFFER_WITH_MANY_SERVER_TOOLS, /* in place of the MCP servers' tools, if those do not fit */
};

#define OFFER_ORDER_MAX 9

enum tool_chat_trait {
	/* Its result's `path` was read. The model gets that folder's AGENTS.md with it. */
	CHAT_READS_FILE = 1 << 0,
	CHAT_CHANGES_ONE_FILE = 1 << 1, /* its result's `path`, so /undo looks no further */
	CHAT_CHANGES_NO_FILE = 1 << 2,  /* what it changes is not in the workspace */
	CHAT_WRITES_CONTENT = 1 << 3,   /* as agent_write_file does; the chat adds a diff */
	CHAT_POLLS = 1 << 4,  /* with a long wait, the same call again and again is not a loop */
	CHAT_SILENT = 1 << 5, /* the terminal shows neither the call nor its output */
};

/* How a chat offers a tool to its model, and shows its calls to people. Every field is optional. */
struct tool_chat {
	enum tool_offer offer;
	int order;               /* within ±OFFER_ORDER_MAX; lower first, then as in the catalog */
	const char *const *omit; /* parameters that are left out of the offer, and still work */
	const char *schema;      /* JSON, offered in place of what the parameters would give */
	const char *const *aliases; /* what models may call it, in lower case and without _ or - */
	const char *const *permissions; /* OpenCode's names that cover it, such as "bash" */
	unsigned traits;
	/* Writes the result for the model, into an empty buffer. Default: JSON. */
	void (*render)(const json_t *result, struct buf *out);
	/* In the terminal: VERB ARGUMENT, by the first whose argument is given. Default: JSON. */
	struct tool_heading {
		const char *verb, *param;
	} headings[2];
	const char *title; /* of its card in the console. Default: the first verb, or its name */
};

struct tool {
	const char *name;
	const char *summary;
	unsigned traits;
	const struct param *params; /* ends with { 0 } */
	/* Optional: a condition across arguments, which have each been checked by then. */
	int (*check)(const json_t *arguments, struct error *err);
	struct tool_chat chat;
};

/* The tool's first parameter of that kind, and its argument. Either may be NULL. */
const struct param *tool_param(const struct tool *tool, enum param_kind kind);
json_t *tool_argument(const struct tool *tool, const json_t *arguments, enum param_kind kind);

/* These take NULL for `tool` too. The heading is NULL if none fits the arguments. */
bool tool_has_chat_trait(const struct tool *tool, enum tool_chat_trait trait);
const struct tool_heading *tool_heading(const struct tool *tool, const json_t *arguments);

/* Whether a list made with NAMES(), or NULL, has the name, in any letter case. */
bool tool_names_include(const char *const *names, const char *name);

#endif
