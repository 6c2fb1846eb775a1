/* Printing for people. Whatever came from elsewhere is escaped, so it cannot steer the terminal. */
#ifndef CLI_UI_PRINT_H
#define CLI_UI_PRINT_H

#include "lib/format/json.h"

enum style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_DIM,
	STYLE_GREEN,
	STYLE_AMBER,
	STYLE_RED,
	STYLE_MARKED,
};

/* True on a terminal, unless NO_COLOR is set or TERM is dumb. */
bool print_has_colour(FILE *to);

/* Prints the text on one line. Returns the columns that it took. */
int print_styled(FILE *to, enum style style, const char *format, ...) PRINTF_LIKE(3, 4);

/* The colour of allow, confirm or deny. */
enum style print_style_of(const char *verdict);

/* The local time of a timestamp from the API. The caller frees it. */
char *print_time_of(const char *timestamp, bool with_date);

/* A reply's "status", and its "note" if it has one. */
void print_reply_status(const json_t *reply);

void print_json(const json_t *value);
void print_json_line(const json_t *value);

/* One line for each object of `rows`, with the members `keys` (ending with NULL) as columns. */
void print_table(const json_t *rows, const char *const *keys);

#endif
