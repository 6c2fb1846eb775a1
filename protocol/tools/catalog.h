/*
 * The one declaration of each tool. Validation, the MCP schema and help all derive from it, and a
 * parameter's kind tells the policy what to judge.
 */
#ifndef PROTOCOL_TOOLS_CATALOG_H
#define PROTOCOL_TOOLS_CATALOG_H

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

struct tool {
	const char *name;
	const char *summary;
	unsigned traits;
	const struct param *params; /* ends with { 0 } */
	/* Optional: a condition across arguments, which have each been checked by then. */
	int (*check)(const json_t *arguments, struct error *err);
};

/* Tools in the order in which they are listed; NULL past the last. */
const struct tool *catalog_at(size_t index);
const struct tool *catalog_find(const char *name);

/* The tool's first parameter of that kind, and its argument. Either may be NULL. */
const struct param *tool_param(const struct tool *tool, enum param_kind kind);
json_t *tool_argument(const struct tool *tool, const json_t *arguments, enum param_kind kind);

#endif
