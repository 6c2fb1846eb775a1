/* A valid call: what the gate judges, and an executor runs. */
#ifndef HUB_EXEC_CALL_INPUT_H
#define HUB_EXEC_CALL_INPUT_H

#include "hub/workspace/registry.h"
#include "policy/context/question.h"
#include "protocol/hooks.h"
#include "protocol/tools/catalog.h"

enum call_runner {
	RUNNER_SIGNALBOX,
	RUNNER_CLIENT, /* by itself, once its hook has been answered */
	RUNNER_EXEC,   /* the agent, once the client has started `signalbox exec` */
};

/* It owns its members; clear it with call_input_clear(). */
struct call_input {
	struct caller who;
	char *tool_name;
	const struct tool *tool; /* NULL for a third party's */
	json_t *arguments;
	char *workspace, *root, *home; /* each may be NULL */
	char *repository;              /* see struct workspace */
	char *owner;                   /* who registered the workspace */
	bool facts_checked;            /* our agent serves the workspace */
	bool proxied;       /* it goes to the backend `who.via`, whose rules alone apply */
	json_t *connecting; /* the command that makes a connection, or a fetch's URL; else NULL */
	json_t *facts;      /* known so far */
	enum call_runner runner;
	bool reads_ignored, names_only;        /* of a client's search: see protocol/hooks.h */
	json_t *preview;                       /* the client's own, or NULL */
	char channel[HOOKS_TICKET_LENGTH + 1]; /* empty until `signalbox exec` waits there */
	/* NULL until the operator has said yes; then, as keys, the grant keys of the parts. */
	json_t *approved;
	bool approved_contained; /* the level that the card showed */
};

/* `arguments` and `workspace` may be NULL. */
void call_input_init(struct call_input *input, const struct caller *who, const char *tool_name,
    const json_t *arguments, const struct workspace *workspace);
void call_input_clear(struct call_input *input);

/* With the facts that follow from it. */
void call_input_set_runner(struct call_input *input, enum call_runner runner);

/* As a policy is asked about it. It borrows from `input`. */
struct policy_question call_input_question(const struct call_input *input);

/* Whether one is a retry of the other: the same caller in the same mode asks for the same. */
bool call_input_equal(const struct call_input *a, const struct call_input *b);

/* The shell line that the call carries or will run, as a JSON string; or NULL. */
json_t *call_input_command(const struct call_input *input);

/* That line, or else the one that makes a connection; or NULL. For people, not for judging. */
json_t *call_input_shown_command(const struct call_input *input);

/* The id of the terminal that it names, or NULL. */
const char *call_input_terminal(const struct call_input *input);

/* What a grant is tied to, to be freed: the root, or the name of a workspace without one. */
char *call_input_grant_root(const struct call_input *input);

/* Whether it runs a shell line, or types into a program. */
bool call_input_runs_program(const struct call_input *input);

/* A copy of the arguments without those that have their default. */
json_t *call_input_chosen_arguments(const struct call_input *input);

/* Whether it is a contained command's connection, which that command's note reports. */
bool call_input_is_connection(const struct call_input *input);

/* Whether a client has yet to take it up, so that the gate can only clear it. */
bool call_input_awaits_client(const struct call_input *input);

/* Whether it is a command that a client runs without `signalbox exec`. */
bool call_input_is_unwrapped(const struct call_input *input);

/* Whether it is, or lifts the sandbox, or its terminal or our agent is known to have none. */
bool call_input_lacks_sandbox(const struct call_input *input);

/* Whether it presses Ctrl-C in a terminal, or kills one. */
bool call_input_only_stops(const struct call_input *input);

#endif
