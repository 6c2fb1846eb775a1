/*
 * A terminal's output as a person would read it: valid UTF-8, without escapes, and with carriage
 * returns and backspaces applied.
 *
 * Text that has an offset never changes, so pieces that are read one after another add up. The
 * last, unfinished line has none until it ends or is published. If a program rewrites what was
 * published, the new version follows on a line of its own.
 */
#ifndef AGENT_TERMINAL_VT_TRANSCRIPT_H
#define AGENT_TERMINAL_VT_TRANSCRIPT_H

#include <stdbool.h>

#include "agent/terminal/vt/ring.h"

#define TRANSCRIPT_MAX_BYTES MIB(1)

struct transcript;

struct transcript *transcript_new(void);
void transcript_free(struct transcript *transcript);

void transcript_feed(struct transcript *transcript, const char *bytes, size_t length);

/* Gives the unfinished line its offsets, as far as it goes. */
void transcript_publish(struct transcript *transcript);

/* The same at the end of a program, after which nothing can rewrite it. */
void transcript_finish(struct transcript *transcript);

/* Whatever comes next begins on a new line. */
void transcript_break(struct transcript *transcript);

/* Adds a whole line of printable text. */
void transcript_add_line(struct transcript *transcript, const char *text);

/* The 32 KiB from here on are kept, however much follows, until the next call. */
void transcript_pin(struct transcript *transcript);

/* Whether the cursor has gone back on the unfinished line, as it does for a progress bar. */
bool transcript_is_redrawing(const struct transcript *transcript);

/* Appends what transcript_publish() would add now. */
void transcript_unpublished(const struct transcript *transcript, struct buf *out);

const struct ring *transcript_text(const struct transcript *transcript);

/*
 * Appends the text from `since` on. If that is more than `max` bytes (at least 256), or partly
 * gone, it appends its head, a line that says so, and its tail. Returns the bytes left out.
 */
uint64_t transcript_excerpt(
    const struct transcript *transcript, uint64_t since, size_t max, struct buf *out);

#endif
