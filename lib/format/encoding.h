/* Text in a file's encoding, to and from UTF-8. Names are iconv's, or common ones of Python's. */
#ifndef LIB_FORMAT_ENCODING_H
#define LIB_FORMAT_ENCODING_H

#include "lib/error.h"
#include "lib/text.h"

struct decoder;

/*
 * Decodes a file piece by piece, and hands it to `sink` in whole characters. Malformed bytes and
 * NUL, the mark of a binary file, are errors. A byte-order mark may come through as U+FEFF.
 */
struct decoder *decoder_new(const char *encoding,
    void (*sink)(void *arg, const char *text, size_t length), void *arg, struct error *err);
int decoder_feed(struct decoder *decoder, const char *bytes, size_t length, struct error *err);
int decoder_finish(struct decoder *decoder, struct error *err);
void decoder_free(struct decoder *decoder);

/* The same for all of a file at once, appended to `out`. */
int encoding_decode(
    const char *encoding, const struct buf *bytes, struct buf *out, struct error *err);

/*
 * Appends UTF-8 text to the file contents in `out`. A byte-order mark is written only at the
 * start, and one that is already there decides the byte order. It fails if the contents are
 * plainly in another encoding, which would leave the file with two.
 */
int encoding_append(
    const char *encoding, const char *text, size_t length, struct buf *out, struct error *err);

/* "utf-16le" and the like if the bytes start with the mark of a wide encoding, else NULL. */
const char *encoding_from_mark(const char *bytes, size_t length);

/* The same, but else "utf-8". */
const char *encoding_of_unicode(const struct buf *bytes);

#endif
