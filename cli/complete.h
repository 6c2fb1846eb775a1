/*
 * `signalbox --complete WORD…`, which the shells' completions in conf/ call. The last word is the
 * one being typed. The first line of the answer is "files", "folders" or "words"; after "words"
 * each line is a candidate, a tab and its help. All of it derives from the commands' usage lines
 * and from cli/args/options.c.
 */
#ifndef CLI_COMPLETE_H
#define CLI_COMPLETE_H

#include "cli/args/command.h"

/* Both end with NULL. Returns the exit status. */
int complete_print(const struct command *const *commands, char **words);

#endif
