/* UTF-8, trimming and shortening, and making other people's text safe to show or to quote. */
#ifndef LIB_TEXT_H
#define LIB_TEXT_H

#include <stdbool.h>
#include <stdint.h>

#include "lib/buf.h"

#define UTF8_BOM "\xef\xbb\xbf"

/* The length of the byte-order mark that the text starts with, or 0. */
size_t utf8_bom_length(const char *text);

/* Reads one character. Returns its length in bytes, or 0 if it is malformed or cut short. */
size_t utf8_decode(const char *bytes, size_t length, uint32_t *codepoint);
void utf8_append(struct buf *out, uint32_t codepoint); /* U+FFFD if it is not a character */
bool utf8_valid(const char *bytes, size_t length);
size_t utf8_valid_prefix(const char *bytes, size_t length); /* its length in bytes */
size_t utf8_count(const char *bytes, size_t length);        /* of characters */
bool utf8_is_continuation(char byte);

/* Appends the bytes, with U+FFFD in place of each one that is malformed. */
void utf8_repair(struct buf *out, const char *bytes, size_t length);

/* The longest length up to `max` that splits no character. */
size_t utf8_cut(const char *bytes, size_t length, size_t max);

/* C0, DEL and C1; characters that reorder or hide text (bidirectional controls, zero width). */
bool unicode_is_control(uint32_t codepoint);
bool unicode_is_deceptive(uint32_t codepoint);

/* What JavaScript or Rust trims from a string. */
bool unicode_is_space(uint32_t codepoint);

/*
 * What a person cannot see or tell from a space, by its Unicode properties; both of the above are
 * among it. It is spelt out wherever a call is shown, as INVISIBLE in web/ui/format.ts is.
 */
bool unicode_is_invisible(uint32_t codepoint);

/* Whether it is valid UTF-8 with no control or deceptive character. */
bool text_is_printable(const char *text);

/* Appends one line that a terminal shows as it is: the invisible becomes \n, \x1b, \u202e. */
void text_escape(struct buf *out, const char *bytes, size_t length);

/* The same as a new string, ended with "…" if the text is longer than `max` bytes. */
char *text_escaped(const char *text, size_t max) NEVER_NULL;

/* Appends `word` so that a shell reads it as that one word; quotes only where needed. */
void text_shell_quote(struct buf *out, const char *word);

/* NULL equals nothing, and starts and ends with nothing. */
bool text_equal(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
bool text_starts_with_words(const char *text, const char *words); /* then a space, or the end */

/* The ending of a noun that follows this number. */
const char *text_plural(long long count);

/* Reads all of `text` as a finite decimal number. */
bool text_to_number(const char *text, double *number);

/* Blanks are spaces, tabs and line ends. */
const char *text_skip_blanks(const char *text);
size_t text_trim_end(const char *text, size_t length); /* the length without the last blanks */
bool text_is_blank(const char *text);

/* New strings: without the blanks around it; its first line, cut to `max` bytes with "…". */
char *text_trimmed(const char *text) NEVER_NULL;
char *text_headline(const char *text, size_t max) NEVER_NULL;

/*
 * Appends at most `max` bytes of the text, in whole characters. If it is longer, they are its head
 * and its tail, and a line between them says how much is left out.
 */
void text_clip(struct buf *out, const char *text, size_t length, size_t max);

/* The same, given only its first `max` bytes at `start`, and its last `max` / 2 before `end`. */
void text_clip_ends(struct buf *out, const char *start, const char *end, size_t length, size_t max);

/* Appends that line alone. */
void text_note_omitted(struct buf *out, uint64_t count);

/* Changes ASCII letters in place, whatever the locale, and returns `text`. */
char *text_to_lower(char *text);

#endif
