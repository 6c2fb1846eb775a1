/* The commands that a call's shell line would run, as a definition's patterns see them. */
#ifndef AGENT_CHAT_DEFS_COMMANDS_H
#define AGENT_CHAT_DEFS_COMMANDS_H

#include "lib/arena.h"
#include "protocol/tools/catalog.h"

struct shell_command {
	const struct shell_command *next;
	const char *program;
	const char *words; /* without quotes, joined by one space */
	const char
	    *plain; /* the same without the program's folder, and without git's own options */
	const char *typed;     /* with its wrappers, assignments and redirections */
	size_t known;          /* the bytes of `plain` before the first unknown word, or SIZE_MAX */
	bool plain_is_same;    /* what `plain` leaves out does not change which program runs */
	bool needs_no_pattern; /* as cd and timeout: only a pattern other than "*" holds for it */
	bool is_other_text;    /* input for a program, which does not read as bash */
};

/* In no particular order. NULL if the call has no line. `tool` and `arguments` may be NULL. */
const struct shell_command *commands_of_call(
    struct arena *arena, const struct tool *tool, const json_t *arguments);

#endif
