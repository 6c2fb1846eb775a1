/* Offers a client's own deny and ask rules, which wrapping hides commands from, as rules of ours.
 */
#ifndef CLI_SETUP_RULES_OFFER_H
#define CLI_SETUP_RULES_OFFER_H

#include "cli/args/command.h"

/*
 * For a client that has just been bound, by its name on the command line and its title. Prints the
 * rules, and on a terminal asks whether to add them to the person's policy. With --json it prints,
 * asks and writes nothing. Returns a new {policy, yaml, untranslated: [sentence], added}.
 */
json_t *rules_offer(const struct invocation *invocation, const char *client, const char *title);

#endif
