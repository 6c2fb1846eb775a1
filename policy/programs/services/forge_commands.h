/* The subcommands of gh and glab that are known, and the options that they may be given. */
#ifndef POLICY_PROGRAMS_SERVICES_FORGE_COMMANDS_H
#define POLICY_PROGRAMS_SERVICES_FORGE_COMMANDS_H

enum forge_trait {
	FORGE_READS = 1 << 0,
	FORGE_NO_REPO = 1 << 1, /* it has no --repo */
	FORGE_NO_ACTION = 1 << 2,
	/* What its operands are. */
	FORGE_IS_API = 1 << 3,       /* an endpoint */
	FORGE_NAMES_REPO = 1 << 4,   /* a repository */
	FORGE_UPLOADS = 1 << 5,      /* after the first, files */
	FORGE_TAKES_TEXT = 1 << 6,   /* words to search for */
	FORGE_TAKES_NUMBER = 1 << 7, /* a number; any other may be a further subcommand */
};

struct forge_command {
	const char *group;
	const char *verbs; /* NULL if it has none */
	unsigned traits;
	const char *flags;
	/* Options that take text, a file, and KEY=VALUE or KEY=@FILE. */
	const char *texts, *files, *fields;
};

/* NULL if it is not known. `verb` may be NULL. */
const struct forge_command *forge_command_find(
    const char *program, const char *group, const char *verb);

#endif
