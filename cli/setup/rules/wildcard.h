/* Clients' patterns for commands and for paths, as regexes. */
#ifndef CLI_SETUP_RULES_WILDCARD_H
#define CLI_SETUP_RULES_WILDCARD_H

#include "cli/setup/rules/rules.h"

#define ANY_TEXT ".*"

enum wildcard_dialect {
	WILDCARD_PREFIX,   /* plain text, after which more words may follow */
	WILDCARD_CLAUDE,   /* `*`, `\*` for a star, and `:*` or a sole ` *` for more words */
	WILDCARD_OPENCODE, /* `*`, `?`, and ` *` for more words */
};

/* Both add `rule`, of which the verdict, rank and text are set, or note why they cannot. */
void wildcard_add_command(struct client_rules *rules, struct client_rule rule, const char *pattern,
    enum wildcard_dialect dialect);

/* As in .gitignore, from the workspace's root; or absolute, or from ~/. Set its subject too. */
void wildcard_add_path(struct client_rules *rules, struct client_rule rule, const char *pattern);

#endif
