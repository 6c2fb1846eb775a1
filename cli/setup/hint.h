/* Points a new user at `signalbox setup`. */
#ifndef CLI_SETUP_HINT_H
#define CLI_SETUP_HINT_H

/*
 * Prints a sentence that names the command for each client that is installed without our entry,
 * if any is. Each client is looked at once, as the state folder remembers.
 */
void setup_hint_print(const char *state_dir);

#endif
