/*
 * Masks output that comes in pieces. Whole lines go on at once, and are read behind the lines
 * before them, so where the pieces were cut does not matter. All other bytes stay as they are,
 * UTF-8 or not.
 */
#ifndef AGENT_MASK_STREAM_H
#define AGENT_MASK_STREAM_H

#include "agent/mask/masker.h"

/* Start from `{ 0 }`. */
struct mask_stream {
	struct buf bytes; /* the last that have gone on, and then those that are held */
	size_t passed;    /* how many are of the first kind */
	bool has_masked;
};

enum mask_release {
	MASK_LINES, /* but for the latest line of a private key, which only its end gives away */
	MASK_WORDS, /* but for a last word that may be the start of a secret */
	MASK_ALL,
};

void mask_stream_add(struct mask_stream *stream, const char *bytes, size_t length);
bool mask_stream_holds(const struct mask_stream *stream);

/* Appends that much of what it holds; and more, so that it never holds over 64 KiB. */
void mask_stream_release(
    struct mask_stream *stream, struct masker *masker, enum mask_release how_much, struct buf *out);

void mask_stream_clear(struct mask_stream *stream);

#endif
