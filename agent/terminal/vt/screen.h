/*
 * The characters that a person would see in the terminal now, without colours.
 *
 * It follows the output as it arrives, so it stays right for a program that has been redrawing
 * parts of the screen for hours, which replaying the recent output would not. No sequence costs
 * more than one pass over the rows or over one row, and none is answered.
 */
#ifndef AGENT_TERMINAL_VT_SCREEN_H
#define AGENT_TERMINAL_VT_SCREEN_H

#include <stdbool.h>

#include "lib/buf.h"

#define SCREEN_MAX_COLUMNS 500
#define SCREEN_MAX_ROWS 200

struct screen;

/* Sizes are from 2 up to the limits. */
struct screen *screen_new(int columns, int rows);
void screen_resize(struct screen *screen, int columns, int rows);
void screen_free(struct screen *screen);

void screen_feed(struct screen *screen, const char *bytes, size_t length);

/* Appends a line for each row, without trailing blanks or blank rows. */
void screen_render(const struct screen *screen, struct buf *out);

bool screen_at_line_start(const struct screen *screen);

/* Modes that full-screen programs set: a screen of their own, and other codes for the arrows. */
bool screen_is_alternate(const struct screen *screen);
bool screen_has_application_keys(const struct screen *screen);

#endif
