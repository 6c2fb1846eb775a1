/* The files in which each client keeps its rules. */
#ifndef CLI_SETUP_RULES_SOURCES_H
#define CLI_SETUP_RULES_SOURCES_H

#include "cli/setup/rules/rules.h"

/* False for a client whose commands are not wrapped, so that its rules hold as before. */
bool sources_are_hidden(const char *client);

/* The person's own and the machine's; and those in one folder of a project. */
void sources_read_own(struct client_rules *rules, const char *client);
void sources_read_project(struct client_rules *rules, const char *client, const char *folder);

#endif
