/*
 * The standard input of a client's command, where that is no terminal. The command can only read
 * it, and what it does not read is left for the next program.
 *
 * Whoever holds a pipe can open its other end through /proc, and so type into a shell that reads
 * its commands there. A pipe or a socket is therefore copied, a page at a time, into a pipe of our
 * own, and each byte is taken from the original only once the command has read the copy.
 */
#ifndef CLI_EXEC_INPUT_H
#define CLI_EXEC_INPUT_H

struct event_base;
struct input;

struct input *input_new(struct event_base *base);
void input_free(struct input *input);

/* What the command gets, or -1 if that could not be opened. It stays the input's. */
int input_descriptor(const struct input *input);

#endif
