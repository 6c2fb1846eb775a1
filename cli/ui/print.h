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

/* The style's parameters in the terminal's escape sequence; NULL for the plain one. */
const char *print_style_code(enum style style);

/* Prints on one line, which only a newline at the end of `format` ends. Returns the columns. */
int print_styled(FILE *to, enum style style, const char *format, ...) PRINTF_LIKE(3, 4);

/* The colour of allow, confirm or deny. */
enum style print_style_of(const char *verdict);

/* The local time of a timestamp from the API. The caller frees it. */
char *print_time_of(const char *timestamp, bool with_date);

/* A reply's "status", and its "note" if it has one. */
void print_reply_status(const json_t *reply);

/* A line for each string of `warnings`, after `subject` unless that is empty. */
void print_warnings(const char *subject, const json_t *warnings);

void print_json(const json_t *value);
void print_json_line(const json_t *value);

/* One line for each object of `rows`, with the members `keys` (ending with NULL) as columns. */
void print_table(const json_t *rows, const char *const *keys);

#endif
