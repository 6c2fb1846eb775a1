/*
 * Replaces the secrets in a text with masks, and masks with what they stand for. A mask reads
 * "[masked:" and eight hexadecimal digits, which are the same for the same secret while the masker
 * lives and say nothing about it. No mask spans a line's end, so lines keep their numbers.
 */
#ifndef AGENT_MASK_MASKER_H
#define AGENT_MASK_MASKER_H

#include "agent/mask/values.h"
#include "lib/buf.h"
#include "lib/error.h"

/* All texts are valid UTF-8. */
struct masker_text {
	const char *bytes;
	size_t length;
	size_t start;   /* what lies before is not shown, but a secret may begin there */
	bool is_screen; /* its longest rows may go on in the next */
};

struct masker *masker_new(void);
void masker_free(struct masker *masker);

/* What it masks wherever it stands, besides what it can tell by its form. */
struct values *masker_values(struct masker *masker);

/* Appends the masked text. If that has no secret, it appends nothing and returns false. */
bool masker_apply(struct masker *masker, const struct masker_text *text, struct buf *out);

/*
 * For a stream, whose `original` bytes the text shows as valid UTF-8 of the same length. Appends
 * them, masked, up to `end`, which it moves so as not to cut a secret, and returns.
 */
size_t masker_copy(struct masker *masker, const struct masker_text *text, const char *original,
    size_t end, struct buf *out, bool *has_secret);

/* Whether it holds a mask, even with its brackets escaped or left out. */
bool masker_finds_mask(const char *bytes, size_t length);

/*
 * Appends a text that is meant for a file, with that file's own secrets in place of their masks.
 * It fails if a mask stands for nothing in the file.
 */
int masker_restore(struct masker *masker, const struct buf *file, const char *bytes, size_t length,
    struct buf *out, struct error *err);

#endif
