/*
 * Most clients run the tool when its hook is killed, crashes or exits with 1. All of them obey
 * status 2, and give the model what is on stderr.
 */
#ifndef CLI_HOOK_FAIL_CLOSED_H
#define CLI_HOOK_FAIL_CLOSED_H

#define EXIT_DENIED 2

/* From now on a signal that would end the process, as running out of memory does, denies. */
void fail_closed_begin(void);

/* For an event that must not be blocked: the same signals then end the process with status 0. */
void fail_closed_lift(void);

/*
 * Ends the process in the same way after this long, unless it is called again. `text`, which must
 * last, goes to the descriptor `to`.
 */
void fail_closed_after(unsigned seconds, int to, const char *text);

#endif
